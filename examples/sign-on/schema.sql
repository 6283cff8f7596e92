CREATE TABLE authorized_user (user_id TEXT PRIMARY KEY, password TEXT NOT NULL);
CREATE TABLE session (id INTEGER PRIMARY KEY, user_id TEXT NOT NULL REFERENCES authorized_user);
INSERT INTO authorized_user VALUES ('Jenny', 'jen8pass'), ('Jeff', 'jeff1234'), ('Maria', 'm4r1a-ok');
