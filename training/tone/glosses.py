"""Emoji and emoticons in words, for the teacher: the labelled tweets have no emoji at all.

The groups are model-labelled. Any other emoji is read as if it were not there.
"""

import re
import unicodedata

_GROUPS = {
    "I love it": "❤ ♥ ♡ 😍 🥰 😘 😻 💕 💖 💗 💘 💙 💚 💛 💜 🧡 🤍 💓 💞 💝 ❣ 🫶 😚 😙 🤩 <3",
    "so happy": "😀 😃 😄 😁 😊 ☺ 😇 🤗 😸 😺 🥳 🎉 🎊 💃 😋 🌞 ^_^ =D :D :-D",
    "great": "👍 👌 👏 🙌 💯 💪 🏆 🥇 🌟 😎 🤘 🤙",
    ":)": "🙂 😉 😌 😜 😛 😝 ✨ 🌹 💐 🌈 ✌ 💋 🔥 🙏 =) (: :] :-)",
    "haha": "😂 🤣 😆 😹 😅",
    "hmm": "🤔 🧐 🤨 😶 🤷 👀 😏 😳",
    "wow": "😮 😲 😯 🤯",
    "ugh": "🙄 😒 😑 😐 🤦 😩 😫 😤 😬 😕 🙃 😪 🥱 😖 😣 🫠 -_- -__- >_< :/ :-/ :\\ =/ :|",
    "so sad": "😢 😞 😔 😟 🙁 ☹ 😥 😓 💔 😿 🥀 :'( :[",
    ":(": "😭 =( :-(",
    "so scared": "😱 😨 😰 😧 😦",
    "so angry": "😡 😠 🤬 👿 💢 🖕 😾",
    "this is awful": "👎 💩 🤮 🤢 🤡 🗑",
}
GLOSSES = {sign: gloss for gloss, signs in _GROUPS.items() for sign in signs.split()}
_EMOTICONS = "|".join(re.escape(x) for x in GLOSSES if x.isascii())
_SIGNS = re.compile(rf"(?<!\S)(?:{_EMOTICONS})(?!\S)|([^\x00-\x7f])\1*")


def _gloss(found: re.Match[str]) -> str:
    sign = found[1] or found[0]
    if sign in GLOSSES:
        return f" {GLOSSES[sign]}. "
    is_picture = unicodedata.category(sign) in ("So", "Sk", "Cf") or sign == "\ufe0f"
    return " " if is_picture else found[0]


def in_words(text: str) -> str:
    """
    >>> in_words("Late again😡😡")
    'Late again so angry.'
    """
    return " ".join(_SIGNS.sub(_gloss, text).split())
