/* A mock DCMI. A chip has the files dcmi/CARD.CHIP/{logical,clock,power,temperature}. */
#include "tests/mocks/management.h"

enum { CARDS = 8, CHIPS = 2, AICORE_CURRENT = 7, INVALID = -8001 };

static int has_started;

static int answer(int card, int chip, const char *name, int *value)
{
    char object[32];
    (void)snprintf(object, sizeof(object), "dcmi/%d.%d", card, chip);
    return has_started ? mock_number(object, name, value) : INVALID;
}

int dcmi_init(void)
{
    has_started = 1;
    return 0;
}

int dcmi_get_device_num_in_card(int card, int *count)
{
    for (*count = 0; answer(card, *count, "logical", &(int){0}) == 0;)
        ++*count;
    return *count ? 0 : INVALID;
}

int dcmi_get_card_list(int *count, int *cards, int capacity)
{
    *count = 0;
    for (int card = 0; card < CARDS && *count < capacity; card++)
        if (dcmi_get_device_num_in_card(card, &(int){0}) == 0)
            cards[(*count)++] = card;
    return 0;
}

int dcmi_get_card_id_device_id_from_logicid(int *card, int *chip, unsigned logical_id)
{
    int found = 0;
    for (*card = 0; *card < CARDS; ++*card)
        for (*chip = 0; *chip < CHIPS; ++*chip)
            if (answer(*card, *chip, "logical", &found) == 0 && found == (int)logical_id)
                return 0;
    return INVALID;
}

int dcmi_get_device_frequency(int card, int chip, int type, unsigned *mhz)
{
    return type == AICORE_CURRENT ? answer(card, chip, "clock", (int *)mhz) : INVALID;
}

int dcmi_get_device_power_info(int card, int chip, int *deciwatts)
{
    return answer(card, chip, "power", deciwatts);
}

int dcmi_get_device_temperature(int card, int chip, int *celsius)
{
    return answer(card, chip, "temperature", celsius);
}
