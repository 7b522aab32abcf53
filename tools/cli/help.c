/* The build asks for the man pages with --help=man. */
#include "tools/cli/help.h"

#include <stdio.h>

#include "preload/options/options.h"

#define HELP_INDENT 24
#define HELP_WIDTH 80

static void spell_flag(struct out *out, const struct flag *flag)
{
    if (flag->letter)
        out_format(out, "-%c, ", flag->letter);
    out_format(out, "--%s", flag->name);
    if (flag->argument)
        out_format(out, " %s", flag->argument);
    else if (flag->value && !*flag->value)
        out_format(out, ", --no-%s", flag->name);
}

static void print_flag(const struct flag *flag)
{
    OUT_STRING(spelling, 256);
    spell_flag(&spelling, flag);
    int column = printf("%*s%s", flag->letter ? 2 : 6, "", out_string(&spelling));
    if (column >= HELP_INDENT)
        column = printf("\n") - 1;
    for (const char *word = flag->help; *word; word += strspn(word, " ")) {
        int length = (int)strcspn(word, " ");
        if (column + 1 + length > HELP_WIDTH)
            column = printf("\n") - 1;
        column += printf("%*s%.*s", GREATER(HELP_INDENT - column, 1), "", length, word);
        word += length;
    }
    printf("\n");
}

void help_print(const struct command *command, const struct flag *flags, size_t count)
{
    printf("Usage: acceltap %s %s\n\n%s\n\nOptions:\n", command->name, command->usage,
           command->summary);
    for (size_t i = 0; i < count; i++)
        print_flag(&flags[i]);
    print_flag(&(struct flag){"help", 'h', NULL, "Shows this text.", NULL});
}

/* Hyphens and quotes stay as they are typed, and no line looks like a request. */
static void print_roff(const char *text, size_t length)
{
    printf("\\&");
    for (size_t i = 0; i < length && text[i]; i++) {
        const char *escape = text[i] == '-'    ? "\\-"
                             : text[i] == '\'' ? "\\(aq"
                             : text[i] == '\\' ? "\\e"
                             : text[i] == '\n' ? "\n\\&"
                                               : NULL;
        printf("%s", escape ? escape : (char[]){text[i], '\0'});
    }
    printf("\n");
}

static void print_item(const char *term, const char *text)
{
    printf(".TP\n.B ");
    print_roff(term, SIZE_MAX);
    print_roff(text, SIZE_MAX);
}

static void print_title(const char *name, const char *summary)
{
    printf(".TH %s 1 \"\" \"acceltap " ACCELTAP_VERSION "\"\n.ad l\n.SH NAME\n%s \\- ", name, name);
    print_roff(summary, strcspn(summary, "\n"));
    printf(".SH SYNOPSIS\n");
}

void help_print_man(const struct command *command, const struct flag *flags, size_t count)
{
    OUT_STRING(name, 64);
    out_format(&name, "acceltap-%s", command->name);
    print_title(out_string(&name), command->summary);
    printf(".B acceltap %s\n", command->name);
    print_roff(command->usage, SIZE_MAX);
    printf(".SH DESCRIPTION\n");
    print_roff(command->summary, SIZE_MAX);
    printf("%s", count ? ".SH OPTIONS\n" : "");
    for (const struct flag *flag = flags; flag < flags + count; flag++) {
        OUT_STRING(term, 256);
        spell_flag(&term, flag);
        print_item(out_string(&term), flag->help);
    }
    printf(".SH SEE ALSO\n.BR acceltap (1)\n");
}

void help_print_main_man(const struct command *const *commands, size_t count)
{
    print_title("acceltap", "shows where a program's accelerator time went");
    printf(".B acceltap\nCOMMAND [options] ...\n.br\n.B LD_PRELOAD=libacceltap.so\nPROGRAM\n.SH "
           "COMMANDS\n");
    for (size_t i = 0; i < count; i++) {
        printf(".TP\n.BR acceltap\\-%s (1)\n", commands[i]->name);
        print_roff(commands[i]->summary, strcspn(commands[i]->summary, "\n"));
    }
    printf(".SH ENVIRONMENT\nThe library reads these, and each is also a flag of\n.BR "
           "acceltap\\-run (1).\n");
    for (const struct option_row *row = option_rows; row < option_rows + option_count && row->flag;
         row++) {
        OUT_STRING(term, 64);
        OUT_STRING(text, MESSAGE_SIZE);
        out_format(&term, OPTION_PREFIX "%s", row->variable);
        out_format(&text, "%s It accepts %s.", row->help, row->accepts);
        print_item(out_string(&term), out_string(&text));
    }
    printf(".SH EXIT STATUS\n0 when done, 1 for a failed gate, and 2 for bad usage or unreadable "
           "input.\n"
           ".B acceltap run\nends as its command did.\n.SH SEE ALSO\nThe manual, in "
           "share/doc/acceltap.\n");
}
