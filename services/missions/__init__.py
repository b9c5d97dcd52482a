"""Starting, steering, following and listing Missions."""
