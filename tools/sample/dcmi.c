/* Ascend's chips, through the management library that comes with the driver. */
#include "tools/sample/gauge.h"
#include "tools/sample/library.h"

#define DRIVER_FOLDER "/usr/local/Ascend/driver/lib64/driver/"

enum { DCMI_FREQ_AICORE_CURRENT = 7, CARD_LIMIT = 64 };

/* Each returns 0 for success. */
static struct {
    int (*init)(void);
    int (*cards)(int *count, int *cards, int capacity);
    int (*chips)(int card, int *count);
    int (*locate)(int *card, int *chip, unsigned logical_id);
    int (*frequency)(int card, int chip, int clock, unsigned *mhz);
    int (*power)(int card, int chip, int *deciwatts);
    int (*temperature)(int card, int chip, int *celsius);
} dcmi;

static const char *const names[] = {"dcmi_init",
                                    "dcmi_get_card_list",
                                    "dcmi_get_device_num_in_card",
                                    "dcmi_get_card_id_device_id_from_logicid",
                                    "dcmi_get_device_frequency",
                                    "dcmi_get_device_power_info",
                                    "dcmi_get_device_temperature",
                                    NULL};

static bool start(void)
{
    static bool has_started;
    if (!has_started && (library_load("libdcmi.so", names, &dcmi) ||
                         library_load(DRIVER_FOLDER "libdcmi.so", names, &dcmi)))
        has_started = dcmi.init() == 0;
    return has_started;
}

/*
 * Without the logical id, only a lone chip is certain. /proc/PID/environ is no help: programs
 * commonly set ASCEND_RT_VISIBLE_DEVICES themselves, and it does not show that.
 */
static bool dcmi_open(struct gauge *gauge)
{
    if (strcmp(gauge->device.api, "ascend") != 0 || !start())
        return false;
    uint64_t logical_id = gauge->device.logical_id;
    int cards[CARD_LIMIT];
    int count = 0;
    if (logical_id == NOT_KNOWN) {
        if (dcmi.cards(&count, cards, CARD_LIMIT) != 0 || count != 1)
            return false;
        gauge->card = cards[0];
    } else if (dcmi.locate(&gauge->card, &gauge->chip, (unsigned)logical_id) != 0) {
        return false;
    }
    if (dcmi.chips(gauge->card, &count) != 0)
        count = 0;
    /* The dies of one package are the chips of one card to DCMI, and devices to the runtime. */
    gauge->die = count > 1 ? (uint64_t)gauge->chip : NOT_KNOWN;
    return logical_id != NOT_KNOWN || count == 1;
}

static void dcmi_read(struct gauge *gauge)
{
    unsigned mhz = 0;
    int value = 0;
    if (dcmi.frequency(gauge->card, gauge->chip, DCMI_FREQ_AICORE_CURRENT, &mhz) == 0)
        gauge_report(gauge, METRIC_FREQUENCY, gauge->die, mhz);
    if (dcmi.power(gauge->card, gauge->chip, &value) == 0)
        gauge_report(gauge, METRIC_POWER, NOT_KNOWN, value / 10.0);
    if (dcmi.temperature(gauge->card, gauge->chip, &value) == 0)
        gauge_report(gauge, METRIC_TEMPERATURE, gauge->die, value);
}

const struct gauge_source source_dcmi = {dcmi_open, dcmi_read, NULL};
