db: db.sqlite3
rows: 50
skip: [django_session, django_admin_log]  # Django writes these as you browse
keep: [django_content_type, auth_permission]  # "migrate" wrote these

tables:
  auth_user:
    fixed_rows:
      - username: admin
        password: pbkdf2_sha256$260000$dbassayExampleSaltForDjango$uKkDTgUpH359kFBgGXPU6qrUtHk8XgiSOnistfJSXEE=  # admin
        is_active: true
        is_staff: true
        is_superuser: true
    columns:
      password: "!"  # Django's mark for an account that cannot log in
  library_book:
    columns:
      binding: [hardback, paperback]
      price: {min: 3, max: 80}

invariants:
  returns follow loans: SELECT id FROM library_loan WHERE returned_at < created_at
