# Embeds the page's files.
