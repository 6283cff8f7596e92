#!/usr/bin/env python3
"""Answers one sign-on request from standard input. It has a planted fault."""
import datetime
import os
import sqlite3
import sys
from typing import Optional
from xml.etree import ElementTree

KNOWN = """SELECT EXISTS (SELECT 1 FROM authorized_user WHERE user_id = :user)
       AND EXISTS (SELECT 1 FROM authorized_user WHERE password = :password)"""


def is_well_built(request: ElementTree.Element) -> bool:
    return (request.tag == "SIGNON_REQUEST"
            and request.attrib in ({}, {"channel": "web"}, {"channel": "phone"})
            and [field.tag for field in request] == ["USER_ID", "PASSWORD"]
            and not (request.text or "").strip()
            and not any(len(field) or field.attrib or (field.tail or "").strip() for field in request))


def sign_on(request: ElementTree.Element) -> Optional[str]:
    """Opens a session, or tells why not."""
    if not is_well_built(request):
        return "malformed request"
    fields = {"user": request[0].text or "", "password": request[1].text or ""}
    if len(fields["password"]) != 8:
        return "a password has 8 characters"
    with sqlite3.connect(os.environ["DATABASE_URL"].removeprefix("sqlite:")) as db:
        if not db.execute(KNOWN, fields).fetchone()[0]:
            return "unknown user or password"
        db.execute("INSERT INTO session (user_id) VALUES (:user)", fields)
    return None


def main() -> None:
    request = ElementTree.parse(sys.stdin).getroot()
    reason = sign_on(request)
    fields = ({"STATUS": "DENIED", "REASON": reason} if reason
              else {"STATUS": "ACCEPTED", "USER_ID": request[0].text or ""})
    response = ElementTree.Element("SIGNON_RESPONSE")
    for name, text in {**fields, "TIME": datetime.datetime.now().isoformat()}.items():
        ElementTree.SubElement(response, name).text = text
    print(ElementTree.tostring(response, encoding="unicode"))


if __name__ == "__main__":
    main()
