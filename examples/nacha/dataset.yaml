# A NACHA (ACH) file as a dataset. Each record type is a table, and the control totals are checks:
#   rowgate validate --dataset examples/nacha/dataset.yaml examples/nacha/payroll.ach
# A line belongs to the first table whose `record_pattern` matches its start.
tables:
  - name: file_header
    record_pattern: "1"
    schema:
      fixed_width: &layout {record_length: 94}
      gates: &one_row {min_rows: 1, max_rows: 1}
      columns:
        - {name: destination, type: string, start: 4, width: 10, required: true}
        - {name: origin, type: string, width: 10, required: true}
        - {name: created, type: date, width: 6, format: yyMMdd, required: true}
        - {name: file_id, type: string, start: 34, width: 1, pattern: "[A-Z0-9]"}
        - {name: destination_name, type: string, start: 41, width: 23}
        - {name: origin_name, type: string, width: 23}
        - {name: reference, type: string, width: 8}

  - name: batch_headers
    record_pattern: "5"
    schema:
      fixed_width: *layout
      primary_key: [batch_number]
      columns:
        - {name: service_class, type: int16, start: 2, width: 3, enum: [200, 220, 225, 280], required: true}
        - {name: company_name, type: string, width: 16, required: true}
        - {name: company_id, type: string, start: 41, width: 10, required: true}
        - {name: entry_class, type: string, width: 3, pattern: "[A-Z]{3}", required: true}
        - {name: description, type: string, width: 10, required: true}
        - {name: effective, type: date, start: 70, width: 6, format: yyMMdd}
        - {name: originating_bank, type: string, start: 80, width: 8, pattern: "[0-9]{8}", required: true}
        - {name: batch_number, type: int32, width: 7}

  - name: entries
    record_pattern: "6"
    schema:
      fixed_width: *layout
      primary_key: [trace_number]
      columns:
        # The second digit is 1 to 4 for a credit, and 5 to 9 for a debit.
        - {name: transaction_code, type: int16, start: 2, width: 2, min: 21, max: 56, required: true}
        - {name: receiving_bank, type: int32, width: 8, required: true}
        - {name: check_digit, type: int8, width: 1, required: true}
        - {name: account, type: string, width: 17, required: true, sensitive: true}
        - {name: amount, type: decimal, width: 10, implied_scale: 2, required: true}
        - {name: receiver_id, type: string, width: 15}
        - {name: receiver_name, type: string, width: 22, required: true}
        - {name: has_addenda, type: boolean, start: 79, width: 1, required: true}
        - {name: trace_number, type: string, width: 15, pattern: "[0-9]{15}"}
        - {name: sequence_number, type: int32, start: 88, width: 7}
      rules:
        # The digits of a routing number have the weights 3, 7 and 1, and their sum is a multiple of 10.
        - name: check_digit
          message: the check digit does not match the routing number
          check: >-
            (3 * (FLOOR(receiving_bank / 10000000) + FLOOR(receiving_bank / 10000) + FLOOR(receiving_bank / 10))
            + 7 * (FLOOR(receiving_bank / 1000000) + FLOOR(receiving_bank / 1000) + receiving_bank)
            + FLOOR(receiving_bank / 100000) + FLOOR(receiving_bank / 100) + check_digit) % 10 = 0

  - name: addenda
    record_pattern: "7"
    schema:
      fixed_width: *layout
      columns:
        - {name: addenda_type, type: string, start: 2, width: 2, required: true}
        - {name: information, type: string, width: 80}
        - {name: addenda_number, type: int32, width: 4}
        - {name: sequence_number, type: int32, width: 7, required: true}
    foreign_keys:
      - {columns: [sequence_number], references: {table: entries, columns: [sequence_number]}, reject_parent: true}

  - name: batch_controls
    record_pattern: "8"
    schema:
      fixed_width: *layout
      primary_key: [batch_number]
      columns:
        - {name: service_class, type: int16, start: 2, width: 3, required: true}
        - {name: record_count, type: int32, width: 6, required: true}
        - {name: entry_hash, type: int64, width: 10, required: true}
        - {name: debit_total, type: decimal, width: 12, implied_scale: 2, required: true}
        - {name: credit_total, type: decimal, width: 12, implied_scale: 2, required: true}
        - {name: company_id, type: string, width: 10, required: true}
        - {name: batch_number, type: int32, start: 88, width: 7}
    foreign_keys:
      - columns: [batch_number, service_class]
        references: {table: batch_headers, columns: [batch_number, service_class]}

  # Lines of nines fill the last block of ten records.
  - name: padding
    record_pattern: "9{94}"
    schema:
      fixed_width: *layout
      columns: [{name: filler, type: string, width: 94}]

  - name: file_control
    record_pattern: "9"
    schema:
      fixed_width: *layout
      gates: *one_row
      columns:
        - {name: batch_count, type: int32, start: 2, width: 6, required: true}
        - {name: block_count, type: int32, width: 6, required: true}
        - {name: record_count, type: int32, width: 8, required: true}
        - {name: entry_hash, type: int64, width: 10, required: true}
        - {name: debit_total, type: decimal, width: 12, implied_scale: 2, required: true}
        - {name: credit_total, type: decimal, width: 12, implied_scale: 2, required: true}

checks:
  - name: batch_count
    check: COUNT(batch_headers.*) = SUM(file_control.batch_count) AND COUNT(batch_controls.*) = COUNT(batch_headers.*)
  - name: record_count
    check: COUNT(entries.*) + COUNT(addenda.*) = SUM(file_control.record_count)
  - name: entry_hash
    check: SUM(entries.receiving_bank) % 10000000000 = SUM(file_control.entry_hash)
  - name: debit_total
    check: SUM(entries.amount) FILTER (WHERE entries.transaction_code % 10 >= 5) = SUM(file_control.debit_total)
  - name: credit_total
    check: SUM(entries.amount) FILTER (WHERE entries.transaction_code % 10 < 5) = SUM(file_control.credit_total)
  - name: batch_totals
    check: >-
      SUM(batch_controls.record_count) = SUM(file_control.record_count)
      AND SUM(batch_controls.debit_total) = SUM(file_control.debit_total)
      AND SUM(batch_controls.credit_total) = SUM(file_control.credit_total)
