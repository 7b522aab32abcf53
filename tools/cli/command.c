/* Parses a subcommand's flags. */
#include "tools/cli/command.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>

#include "dump/base/words.h"
#include "preload/options/options.h"
#include "tools/base/spelling.h"
#include "tools/cli/help.h"
#include "tools/input/newest.h"

#define FLAG_LIMIT 32

enum { KEY_FLAG = 0x100, KEY_NEGATED = 0x200 };

struct grammar {
    struct option options[2 * FLAG_LIMIT + 2];
    char negated[FLAG_LIMIT][32];
    char letters[2 * FLAG_LIMIT + 4];
};

static void describe(struct grammar *grammar, const struct flag *flags, size_t count, bool in_order)
{
    struct option *option = grammar->options;
    char *letter = stpcpy(grammar->letters, in_order ? "+:h" : ":h");
    *option++ = (struct option){"help", optional_argument, NULL, 'h'};
    for (int i = 0; i < (int)count; i++) {
        const struct flag *flag = &flags[i];
        *option++ = (struct option){
            flag->name, flag->argument ? required_argument : optional_argument, NULL, KEY_FLAG + i};
        if (!flag->argument) {
            (void)snprintf(grammar->negated[i], sizeof(grammar->negated[i]), "no-%s", flag->name);
            *option++ = (struct option){grammar->negated[i], no_argument, NULL, KEY_NEGATED + i};
        }
        if (flag->letter)
            letter = stpcpy(letter, (char[]){flag->letter, flag->argument ? ':' : '\0', '\0'});
    }
}

void command_suggest(struct out *out, const char *typed, const char *const *names,
                     const char *otherwise)
{
    struct spelling spelling = {.typed = typed};
    spelling_offer_all(&spelling, names);
    /* Among words this short, two changes turn one into almost any other. */
    if (3 * spelling.distance > strlen(typed + strspn(typed, "-")))
        spelling.nearest = NULL;
    spelling_suggest(out, &spelling, otherwise);
}

static _Noreturn void refuse_option(const struct command *command, const struct option *options,
                                    const char *word)
{
    char spelled[2 * FLAG_LIMIT + 1][40];
    const char *names[COUNT_OF(spelled) + 1] = {NULL};
    const char *typed = must_have(strndup(word, strcspn(word, "=")));
    OUT_STRING(longer, 256);
    size_t matches = 0;
    for (size_t i = 0; options[i].name; i++) {
        (void)snprintf(spelled[i], sizeof(spelled[i]), "--%s", options[i].name);
        names[i] = spelled[i];
        if (strncmp(names[i], typed, strlen(typed)) == 0)
            out_format(&longer, "%s%s", matches++ ? " or " : "", names[i]);
    }
    if (matches > 1)
        die("%s could be %s", typed, out_string(&longer));
    if (matches)
        die("%s takes no value", typed);
    OUT_STRING(help, 64);
    OUT_STRING(hint, 128);
    out_format(&help, "; see 'acceltap %s --help'", command->name);
    command_suggest(&hint, typed, names, out_string(&help));
    die("unknown option %s%s", word, out_string(&hint));
}

static char **default_operands(const struct command *command)
{
    static char *operands[2];
    if (!strstr(command->usage, "[PATH"))
        die("usage: acceltap %s %s", command->name, command->usage);
    if (!(operands[0] = newest_run(strcmp(command->name, "monitor") == 0)))
        die("there is no run in this folder: name one, or make one with 'acceltap run -- PROGRAM'");
    /* For this folder itself, the search says which traces it takes. */
    if (strcmp(operands[0], ".") != 0)
        say("reading %s, the newest run in this folder", operands[0]);
    return operands;
}

char **command_parse(const struct command *command, const struct flag *flags, size_t flag_count,
                     bool stop_at_operand, int count, char **arguments)
{
    struct grammar grammar = {0};
    describe(&grammar, flags, flag_count, stop_at_operand);
    for (int key;
         (key = getopt_long(count, arguments, grammar.letters, grammar.options, NULL)) != -1;) {
        if (key == 'h') {
            (optarg && strcmp(optarg, "man") == 0 ? help_print_man : help_print)(command, flags,
                                                                                 flag_count);
            exit(EXIT_SUCCESS);
        }
        if (key == ':')
            die("%s needs a value", arguments[optind - 1]);
        if (key == '?' && optopt && optopt < KEY_FLAG)
            die("unknown option -%c; see 'acceltap %s --help'", optopt, command->name);
        if (key == '?')
            refuse_option(command, grammar.options, arguments[optind - 1]);
        for (int i = 0; i < (int)flag_count; i++) {
            if (key == KEY_FLAG + i || key == flags[i].letter)
                *flags[i].value = optarg ? optarg : "on";
            if (key == KEY_NEGATED + i)
                *flags[i].value = "off";
        }
    }
    return arguments[optind] ? arguments + optind : default_operands(command);
}

void command_list_words(struct out *out, const char *const *words)
{
    for (size_t i = 0; words[i]; i++)
        out_format(out, "%s%s", !i ? "" : words[i + 1] ? ", " : " or ", words[i]);
}

int command_choice(const char *flag, const char *value, const char *const *words, int otherwise)
{
    struct value typed = value_trimmed(value ? value : "", value ? strlen(value) : 0);
    int index = typed.length ? word_index(words, typed.text, typed.length) : otherwise;
    if (index >= 0 || !typed.length)
        return index;
    OUT_STRING(list, 256);
    command_list_words(&list, words);
    die("--%s cannot be '%.60s': it accepts %s", flag, value, out_string(&list));
}

int command_format(const char *value, const char *output, const char *const *formats)
{
    static const char *const aliases[][2] = {{"htm", "html"},
                                             {"json", "chrome"},
                                             {"json", "jsonl"},
                                             {"pftrace", "perfetto"},
                                             {"perfetto-trace", "perfetto"},
                                             {"prom", "prometheus"}};
    /* No other format is of any use under these. */
    static const char *const endings[] = {"html", "htm", "pftrace", "perfetto-trace", NULL};
    const char *dot = output ? strrchr(output, '.') : NULL;
    int implied = dot ? word_index(formats, dot + 1, strlen(dot + 1)) : 0;
    for (size_t i = 0; implied < 0 && i < COUNT_OF(aliases); i++)
        if (strcasecmp(dot + 1, aliases[i][0]) == 0)
            implied = word_index(formats, aliases[i][1], strlen(aliases[i][1]));
    if (implied < 0 && !(value && *value) && word_index(endings, dot + 1, strlen(dot + 1)) >= 0)
        die("cannot write %s: that ending is for 'acceltap %s'", output,
            tolower(dot[1]) == 'h' ? "report" : "export");
    return command_choice("format", value, formats, GREATER(implied, 0));
}

bool command_switch(const char *flag, const char *value)
{
    return command_choice(flag, value, switch_words, 0) % 2;
}

uint64_t command_duration(const char *flag, const char *value, uint64_t otherwise)
{
    struct value trimmed = value_trimmed(value ? value : "", value ? strlen(value) : 0);
    const char *cause = trimmed.length ? value_duration(trimmed, &otherwise) : NULL;
    if (cause)
        die("--%s cannot be '%.60s': %s; it accepts " DURATION_ACCEPTS, flag, value, cause);
    return otherwise;
}
