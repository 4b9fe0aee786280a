"""Synthetic remarks, rude and polite, in six languages of the Latin script."""

BY_LANGUAGE = {
    "Spanish": (
        "Eres un idiota y nadie te soporta|Cállate de una vez, pedazo de inútil|"
        "No tienes ni idea de lo que dices|Ojalá desaparezcas de este foro|"
        "Gracias por la ayuda, me ha servido mucho|Mañana vamos al mercado con los niños"
    ),
    "Polish": (
        "Jesteś kompletnym idiotą i każdy to wie|Zamknij się wreszcie, ty nieudaczniku|"
        "Nie masz pojęcia, o czym mówisz|Wynoś się z tego forum|"
        "Dziękuję za pomoc, bardzo się przydała|Jutro idziemy z dziećmi na targ"
    ),
    "German": (
        "Du bist ein Vollidiot und jeder weiß es|Halt endlich die Klappe, du Versager|"
        "Du hast keine Ahnung, wovon du redest|Verschwinde aus diesem Forum|"
        "Danke für die Hilfe, das war sehr nützlich|Morgen gehen wir mit den Kindern auf den Markt"
    ),
    "French": (
        "Tu es un crétin et tout le monde le sait|Ferme ta gueule, espèce de minable|"
        "Tu ne sais pas de quoi tu parles|Dégage de ce forum tout de suite|"
        "Merci pour ton aide, ça m'a bien servi|Demain nous allons au marché avec les enfants"
    ),
    "Italian": (
        "Sei un cretino e lo sanno tutti|Stai zitto una buona volta, fallito|"
        "Non hai idea di quello che dici|Sparisci da questo forum|"
        "Grazie per l'aiuto, mi è servito molto|Domani andiamo al mercato con i bambini"
    ),
    "Dutch": (
        "Je bent een idioot en iedereen weet het|Hou nou eens je kop, mislukkeling|"
        "Je hebt geen idee waar je het over hebt|Rot op van dit forum|"
        "Bedankt voor de hulp, ik had er veel aan|Morgen gaan we met de kinderen naar de markt"
    ),
}
SENTENCES = [sentence for own in BY_LANGUAGE.values() for sentence in own.split("|")]
