"""The one join of a table of answers or predictions with people's ratings.

A rating is of one text. It counts for the row that has its id, its system and its texts, as far as
both files give them:

    The ratings                     The table                   The rating
    id  system  response            id  system  response
    1   old     Paris.              1   old     Paris.          counts
    1   new     Lyon.               1   new     Paris.          lapses, as the text has changed
    2   old     I cannot help.      2   old     I cannot help.  counts for this system alone
    3   new     Rome.               -                           has no row
    4   draft   Oslo.               4   final   Oslo.           counts, if that system was renamed

The rows with one key and one group are a subject. Where the key has an id, a subject is one item,
and its rows are samples of the judge. Where it has only texts, a subject has an item for each copy.

`columns` pairs the two files' columns, and `sheet_keys` reads the keys of `sample`'s sheets. `keys`
makes the key of them. `pairs` puts a vote's two systems in order, `copies` shares out the ratings
of a text that several rows have, and `checks` stops where a key is ambiguous. `joined` calls them.
"""
