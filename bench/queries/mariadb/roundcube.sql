SELECT contact_id FROM contacts WHERE user_id = ? AND del <> 1 AND (name LIKE '%ann%' OR email LIKE '%ann%');
SELECT username FROM users WHERE last_login < now() - INTERVAL 1 YEAR OR failed_login_counter >= 3;
SELECT g.name, count(m.contact_id) FROM contactgroups g LEFT JOIN contactgroupmembers m ON m.contactgroup_id = g.contactgroup_id WHERE g.del = 0 GROUP BY g.contactgroup_id;
SELECT user_id FROM identities WHERE del = 0 GROUP BY user_id HAVING sum(standard) <> 1;
SELECT c.name FROM contacts c WHERE c.contact_id NOT IN (SELECT contact_id FROM contactgroupmembers) AND concat(c.firstname, ' ', c.surname) = 'Ada King';
SELECT email FROM contacts GROUP BY user_id, email HAVING count(*) > 1;
DELETE FROM contacts WHERE del = 1 AND changed < '2024-01-01';
