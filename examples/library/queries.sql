SELECT fines FROM members WHERE id = $1;
UPDATE books SET on_shelf = on_shelf - 1 WHERE id = $1 AND on_shelf > 0;
DELETE FROM loans WHERE member_id = $1 AND book_id = $2;
