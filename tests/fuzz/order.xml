<?xml version="1.0" encoding="UTF-8"?>
<o:order xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance" xmlns:o="urn:example:order" xmlns:p="urn:example:party" version="1.0">
  <p:party xsi:type="p:Person" p:role="R&amp;D">
    <email>frank.barnes@example.org</email>
    <born>2003-05-13</born>
  </p:party>
  <o:product code="X0T" id="id-a9cd4c061ffc"/>
  <o:product code="X7PM" id="id-9b90063a19f6"/>
  <o:product code="XE1" id="id-086a0d8ebcd9"/>
  <o:product code="XQRDJE" id="id-785f9e5cac80"/>
  <o:product code="XYZW" id="id-1f5e1ace7d49"/>
  <o:line>
    <o:code>XQRDJE</o:code>
    <o:price>2.52</o:price>
  </o:line>
  <o:line>
    <o:code>X7PM</o:code>
    <o:price>121.83</o:price>
  </o:line>
  <o:card>X0X4Z</o:card>
  <o:values>
    <o:key>zVYepFs=</o:key>
    <o:pin>5000</o:pin>
    <o:wait>PT59S</o:wait>
    <o:year>1900</o:year>
    <o:due>2040-01-01T00:00:00Z</o:due>
    <o:size>small</o:size>
    <o:mark>nrb$^m6&lt;&amp;φ</o:mark>
    <o:anything>The Rare Atlas</o:anything>
    <o:rate>0.00176</o:rate>
    <o:count>136</o:count>
    <o:sizes>large 283</o:sizes>
  </o:values>
</o:order>
