schema: sign-on.dtd
request: SIGNON_REQUEST
response: SIGNON_RESPONSE
refused: //STATUS = 'DENIED'
constraints:
  - name: authorized user
    at: /SIGNON_REQUEST
    fields: [USER_ID, PASSWORD]
    memberOf: {sql: "SELECT user_id, password FROM authorized_user"}
  - at: //PASSWORD
    lenOf: 8
  - at: /SIGNON_RESPONSE/STATUS
    memberOf: [ACCEPTED, DENIED]
