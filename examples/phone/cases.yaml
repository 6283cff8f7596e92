# What stands above "cases" is shared by them all.
command: [./phone, $customer, $feature]
params: {customer: ann, feature: voicemail}
given:
  customer:
    - {id: ann, area: 11201, status: active}
  feature:
    - {name: voicemail, price: 300}
  availability:
    - {feature: voicemail, area: 11201}

cases:
  - name: subscribes and bills
    given:
      billing: {customer: ann, plan: contract, monthly: 1500}
    postconditions:
      - >
        (SELECT sum(monthly) FROM billing) - (SELECT sum(monthly) FROM before.billing)
        = (SELECT price FROM feature WHERE name = :feature)
    expect:
      exit: 1
      stdout: subscribed
      changes:
        subscription:
          inserted:
            - {customer: ann, feature: voicemail}
        billing:
          updated:
            - {where: {customer: ann}, set: {monthly: 1800}}

  - name: prepaid limit
    given:
      billing: {customer: ann, plan: prepaid, monthly: $monthly}
    each:
      - name: reached
        params: {monthly: 19700}
        expect:
          exit: 1
          changes: {subscription: {inserted: 1}, billing: {updated: 1}}
      - name: passed
        params: {monthly: 19701}
        expect: {exit: 4, stdout: prepaid limit exceeded}

  # With no "changes", no row may change.
  - name: refuses
    each:
      - name: unknown customer
        params: {customer: nobody}
        expect: {exit: 0, stdout: invalid customer}
      - name: suspended account
        given: UPDATE customer SET status = 'suspended' WHERE id = :customer
        expect: {exit: 4, stdout: account suspended}
      - name: unknown feature
        params: {feature: teleport}
        expect: {exit: 4, stdout: unknown feature}
      - name: other area
        given: UPDATE customer SET area = 10003 WHERE id = :customer
        expect: {exit: 2, stdout: feature unavailable in area}
      - name: second subscription
        given:
          subscription: {customer: ann, feature: voicemail}
        expect: {exit: 4, stdout: already subscribed}
      - name: incompatible feature
        given: # The feature "forwarding" is made for these rows.
          subscription: {customer: ann, feature: forwarding}
          incompatible: {feature: voicemail, other: forwarding}
        expect: {exit: 3, stdout: incompatible with existing feature}
      - name: no billing record
        expect: {exit: 4, stdout: no billing record}
