SELECT name FROM musicbrainz.artist WHERE begin_date_year < 1950 AND NOT ended;
SELECT a.name FROM musicbrainz.artist a JOIN musicbrainz.area r ON r.id = a.area WHERE r.name = 'Norway' AND a.end_date_year - a.begin_date_year >= 50;
SELECT artist_credit, max(length) FROM musicbrainz.recording WHERE NOT video GROUP BY artist_credit HAVING count(*) > 3;
SELECT g.name FROM musicbrainz.release_group g WHERE NOT EXISTS (SELECT 1 FROM musicbrainz.release r WHERE r.release_group = g.id AND r.barcode IS NOT NULL);
SELECT t.name, sum(x.count) FROM musicbrainz.tag t JOIN musicbrainz.artist_tag x ON x.tag = t.id GROUP BY t.name HAVING sum(x.count) > 10;
