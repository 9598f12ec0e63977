"""The Model and Results that every analysis extends, and the checks that analyses share."""
