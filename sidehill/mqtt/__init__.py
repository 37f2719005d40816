"""The vehicle on MQTT: state and status out, commands and fixes in."""
