SELECT path FROM ValidPaths WHERE narSize > 1000000 AND coalesce(ultimate, 0) = 0;
SELECT v.path FROM Refs r JOIN ValidPaths v ON r.referrer = v.id WHERE r.reference = (SELECT id FROM ValidPaths WHERE path = ?);
SELECT path FROM ValidPaths v WHERE NOT EXISTS (SELECT 1 FROM Refs WHERE reference = v.id AND referrer <> v.id);
SELECT v.id FROM DerivationOutputs d JOIN ValidPaths v ON d.drv = v.id WHERE d.path >= '/nix/store/a' AND d.id = 'out';
SELECT reference FROM Refs GROUP BY reference HAVING count(*) > 2;
