"""AG-UI, by which a chat front end drives Missions."""
