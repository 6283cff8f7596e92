command: ruby library.rb
params: {member: 9001, book: 9001, fines: 0, copies: 2}
given:
  members: {id: $member, fines: $fines} # The name and the address are filled in.
  books: {id: $book, on_shelf: $copies}
invariants:
  # No copy appears or goes missing.
  - >
    (SELECT sum(on_shelf) FROM books) + (SELECT count(*) FROM loans)
    = (SELECT sum(on_shelf) FROM before.books) + (SELECT count(*) FROM before.loans)

cases:
  - name: borrow
    args: borrow $member $book 2026-03-01
    each:
      - name: lends for three weeks
        params: {fines: 9.99}
        expect:
          stdout: {json: {due_on: 2026-03-22}}
          changes:
            books:
              updated: {where: {id: $book}, set: {on_shelf: 1}}
            loans:
              inserted: {member_id: $member, book_id: $book, due_on: 2026-03-22}
      - name: unpaid fines
        params: {fines: 10}
        expect: {exit: 1, stdout: {json: {error: unpaid fines}}}
      - name: empty shelf
        params: {copies: 0}
        expect: {exit: 1, stdout: {contains: no copy left}}

  - name: a late return costs a fine
    args: return $member $book 2026-03-25
    given:
      loans:
        - {member_id: $member, book_id: $book, due_on: 2026-03-22}
        - {member_id: $member, book_id: 9002} # This loan must stay.
    expect:
      stdout: {json: {days_late: 3}}
      changes:
        loans:
          deleted: {member_id: $member, book_id: $book}
        books:
          updated: {where: {id: $book}, set: {on_shelf: 3}}
        members:
          updated: {where: {id: $member}, set: {fines: 0.75}}

  - name: the schema forbids negative fines
    sql: UPDATE members SET fines = -1 WHERE id = :member
    expect:
      error: members_fines_check
