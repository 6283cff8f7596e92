LDLIBS = -lsqlite3

phone: phone.c
