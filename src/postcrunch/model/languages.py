"""Which posts are said to be in another language than English."""

NO_LANGUAGE = "und|zxx|art|q[a-t][a-z]"  # Twitter's codes for a post of links, emoji or names
# The first test only spares most posts the others, which take three times as long.
FOREIGN = f"""if(langs[1] = 'en', false, (
    not list_bool_or(list_transform(langs, lambda lang: split_part(lang, '-', 1) = 'en'))
    and list_bool_or(list_transform(
        langs, lambda lang: not regexp_full_match(lang, '{NO_LANGUAGE}')))) is true)"""
