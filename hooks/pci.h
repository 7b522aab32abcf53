/* The PCI address in a device's facts. */
#pragma once

#include "hooks/describe.h"

/* From a text such as "0000:3b:00.0", into parts that are 0. False if it is none. */
bool pci_read_address(const char *text, struct device_facts *facts);

/*
 * Sets the domain to that of the device in a driver's sysfs folder that has this bus, slot and
 * function. False if several have. If none has, as where sysfs is hidden, it is left as it is.
 */
bool pci_find_domain(const char *folder, struct device_facts *facts);
