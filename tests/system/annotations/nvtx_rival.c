/* Another NVTX tool, which only says that it was asked. */
#include <stdio.h>

int attach(void *tables) __asm__("InitializeInjectionNvtx2");

int attach(void *tables)
{
    return printf("rival ");
}
