name: billing
version: 1.0.0
description: Answers questions about late fees
keywords: [invoice, late fee]
instructions: Work out fees with your tool. Never estimate.
tools:
  - tools.py:late_fee
