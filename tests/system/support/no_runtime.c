/* Calls no runtime. */
int main(void)
{
    return 0;
}
