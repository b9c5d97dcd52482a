"""What passes between workflows and activities. All of it enters a history, so all of it is small."""
