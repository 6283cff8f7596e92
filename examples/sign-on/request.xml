<?xml version="1.0"?>
<SIGNON_REQUEST>
  <USER_ID>Jenny</USER_ID>
  <PASSWORD>jen8pass</PASSWORD>
</SIGNON_REQUEST>
