SELECT e.name FROM guacamole_user u JOIN guacamole_entity e ON e.entity_id = u.entity_id WHERE e.type = 'USER' AND NOT u.disabled AND (u.valid_until IS NULL OR u.valid_until >= '2025-06-01');
SELECT c.connection_name FROM guacamole_connection c LEFT JOIN guacamole_connection_group g ON g.connection_group_id = c.parent_id WHERE c.protocol IN ('rdp', 'vnc') AND ifnull(c.max_connections, 0) > 5;
SELECT connection_id FROM guacamole_connection_history WHERE end_date IS NULL GROUP BY connection_id HAVING count(DISTINCT user_id) > 1;
SELECT history_id FROM guacamole_connection_history WHERE datediff(end_date, start_date) >= 2;
SELECT g.connection_group_name FROM guacamole_connection_group g WHERE g.type = 'BALANCING' AND (SELECT count(*) FROM guacamole_connection c WHERE c.parent_id = g.connection_group_id) < 2;
SELECT user_id FROM guacamole_user WHERE access_window_start > '08:00:00' AND access_window_end <= '18:00:00';
