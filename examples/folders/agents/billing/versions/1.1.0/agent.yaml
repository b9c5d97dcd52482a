name: billing
version: 1.1.0
description: Answers questions about late fees
keywords: [invoice, late fee]
instructions_file: instructions.md
tools:
  - tools.py:late_fee
assets: [terms.json]
