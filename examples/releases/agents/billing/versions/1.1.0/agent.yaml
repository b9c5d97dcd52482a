name: billing
version: 1.1.0
description: Invoices and late fees
keywords: [invoice, fee]
instructions: Look the invoice up, then work out its late fee. Say whether the cap applied.
tools: [invoice, "fees.py:late_fee"]
