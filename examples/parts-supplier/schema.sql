-- Suppliers, parts and shipments, from the slides "A Framework for Testing Database Applications"
-- by Chays, Frankl, Dan, Vokolos and Weyuker. The data groups are theirs too.
create table s (sno char(5), sname char(20), status decimal(3), city char(15), primary key(sno));

create table p (pno char(6) primary key, pname char(20), color char(6), weight decimal(3), city char(15));

create table sp (sno char(5), pno char(6), qty decimal(5),
                 primary key(sno, pno),
                 foreign key(sno) references s,
                 foreign key(pno) references p);
