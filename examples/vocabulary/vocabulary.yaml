terms:
  - term: recent
    aliases: [recently, lately, 最近]
    question: How far back should I look?
    options:
      - label: this week
        meaning: since Monday
      - label: last 30 days
        meaning: the 30 days up to yesterday
        aliases: [a month, 一个月]
  - term: large
    options: [over 100 euros, over 1000 euros]
