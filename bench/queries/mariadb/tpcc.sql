SELECT c_first, c_balance FROM customer WHERE c_w_id = ? AND c_d_id = ? AND c_last = ? ORDER BY c_first;
SELECT count(DISTINCT s_i_id) FROM order_line, stock WHERE ol_o_id < 3000 AND ol_o_id >= 2980 AND s_w_id = ol_w_id AND s_i_id = ol_i_id AND s_quantity < 15;
SELECT o_id FROM oorder o WHERE o_carrier_id IS NULL AND NOT EXISTS (SELECT 1 FROM new_order WHERE no_w_id = o.o_w_id AND no_d_id = o.o_d_id AND no_o_id = o.o_id);
SELECT ol_w_id, ol_d_id, ol_o_id, sum(ol_amount) AS amount FROM order_line WHERE ol_delivery_d IS NOT NULL GROUP BY ol_w_id, ol_d_id, ol_o_id HAVING amount > 200;
SELECT w_id FROM warehouse w WHERE w_ytd <> (SELECT sum(d_ytd) FROM district WHERE d_w_id = w.w_id);
SELECT i_name FROM item JOIN stock ON s_i_id = i_id WHERE i_data LIKE '%ORIGINAL%' AND s_quantity - 10 < s_order_cnt;
UPDATE customer SET c_credit = 'BC' WHERE c_balance > c_credit_lim AND c_credit = 'GC';
SELECT c_state, count(*) FROM customer LEFT JOIN history ON h_c_w_id = c_w_id AND h_c_d_id = c_d_id AND h_c_id = c_id WHERE year(c_since) >= 2020 GROUP BY c_state;
