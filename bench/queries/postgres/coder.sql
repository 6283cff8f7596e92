SELECT id FROM users WHERE lower(email) = lower($1) AND deleted = false;
SELECT id FROM users WHERE status = 'active' AND last_seen_at < now() - interval '90 days' AND NOT deleted;
SELECT u.username FROM users u JOIN organization_members m ON m.user_id = u.id JOIN organizations o ON o.id = m.organization_id WHERE o.name = 'acme' AND 'owner' = ANY (u.rbac_roles);
SELECT owner_id, count(*) FROM workspaces WHERE NOT deleted AND dormant_at IS NULL GROUP BY owner_id HAVING count(*) >= 3;
SELECT w.name FROM workspaces w JOIN templates t ON t.id = w.template_id WHERE w.ttl > t.default_ttl;
SELECT t.name FROM templates t WHERE t.deprecated <> '' AND NOT EXISTS (SELECT 1 FROM workspaces w WHERE w.template_id = t.id AND NOT w.deleted);
DELETE FROM api_keys WHERE expires_at < $1 AND login_type <> 'token';
SELECT action, count(DISTINCT user_id) FROM audit_logs WHERE status_code >= 400 AND additional_fields ->> 'reason' = 'autostart' GROUP BY action;
SELECT a.id FROM audit_logs a LEFT JOIN users u ON u.id = a.user_id WHERE a."time" BETWEEN $1 AND $2 ORDER BY a."time" DESC LIMIT $3;
