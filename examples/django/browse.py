"""For Django's shell: logs in to the admin, then opens each model's list and its first rows."""
from django.contrib import admin
from django.test import Client

client = Client(HTTP_HOST="localhost")
assert client.post("/admin/login/", {"username": "admin", "password": "admin"}).status_code == 302, "no login"
for model in admin.site._registry:
    base = f"/admin/{model._meta.app_label}/{model._meta.model_name}/"
    for page in ["/admin/", base] + [f"{base}{row.pk}/change/" for row in model.objects.all()[:3]]:
        assert client.get(page).status_code == 200, page
    print(base, len(model.objects.all()))
