BUILD ?= build
# 57600 for a Nano with the old bootloader.
BAUD ?= 115200
SOURCES := main.c protocol.c atmega328p.c
FLAGS := -mmcu=atmega328p -DF_CPU=16000000UL -std=gnu11 -Os -flto -Wall -Wextra -Wshadow -Werror

$(BUILD)/sidehill.hex: $(SOURCES) board.h protocol.h Makefile
	mkdir -p $(BUILD)
	avr-gcc $(FLAGS) -o $(BUILD)/sidehill.elf $(SOURCES)
	avr-objcopy -O ihex -j .text -j .data $(BUILD)/sidehill.elf $@
	avr-size $(BUILD)/sidehill.elf

.PHONY: flash
flash: $(BUILD)/sidehill.hex
	@test -n "$(PORT)" || { echo "Name the board's port: make flash PORT=/dev/ttyUSB0"; exit 2; }
	avrdude -p atmega328p -c arduino -P "$(PORT)" -b $(BAUD) -U flash:w:$<:i
