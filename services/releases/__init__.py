"""The App that is installed here, its releases, and the channels that choose among them."""
