"""One chip on a Linux I2C bus."""

from smbus2 import SMBus, i2c_msg


class I2cChip:
    """A Bus over /dev/i2c-N. Raises OSError if that cannot be opened."""

    def __init__(self, bus_number: int, address: int) -> None:
        self._bus = SMBus(bus_number)
        self._address = address

    def read(self, register: int, count: int) -> bytes:
        # SMBus block reads end at 32 bytes, which is less than three samples.
        reply = i2c_msg.read(self._address, count)
        self._bus.i2c_rdwr(i2c_msg.write(self._address, [register]), reply)
        return bytes(reply)

    def write(self, register: int, value: int) -> None:
        self._bus.write_byte_data(self._address, register, value)

    def close(self) -> None:
        self._bus.close()
