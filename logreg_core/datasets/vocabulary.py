"""The words by which columns and classes are recognised, all in lower case."""

from logreg_core.formatting import parse_word_set

TARGET_NAMES = parse_word_set(
    "target label labels class y outcome response classe clase klasse ziel zielvariable cible "
    "objetivo resultado résultat ergebnis esito wynik výsledek исход результат класс цель "
    "结果 结局 标签 类别 結果 결과"
)
OUTCOMES = parse_word_set(
    "survived survival died death dead churn churned exited attrition diagnosis disease malignant "
    "admit admitted accepted approved pass passed fail failed failure success fraud spam converted "
    "purchased bought clicked subscribed defaulted readmitted stroke diabetes chd species variety "
    "result won deceased mortality relapse recurrence cured infected cancelled canceled "
    "responded survive deny denied reject rejected approve purchase participation switch switched "
    "callback convicted"
)
WEAK_OUTCOMES = parse_word_set(
    "quality default status type category risk event case choice vote win direction decision"
)
ENDINGS = parse_word_set("outcome result endpoint cause")
# What a case is or was given, and not what became of it.
TRAITS = parse_word_set(
    "sex gender male female age year month day weekday race married fold split ethnicity black "
    "white hispanic region urban treatment treat treated trt rx arm smoker sexe sexo geschlecht "
    "пол 性别 training testing variant"
)
PREDICTIONS = parse_word_set("pred predicted prediction prob probability score")

IDENTIFIERS = parse_word_set("id identifier uuid guid index idx rowname rownames rowid unnamed")
NUMBERINGS = parse_word_set("no nr num number row obs key code serial case name")
ENTITIES = parse_word_set(
    "client cust customer acct account patient pat user member emp employee subject subj record "
    "student respondent participant person policy order invoice ticket loan case seq row"
)
DATES = parse_word_set("date datetime timestamp dob birthdate datum fecha")
TIMES = parse_word_set(
    "date datetime timestamp time t year yr quarter month week day hour period step tick epoch "
    "datum fecha jahr"
)
MOMENTS = parse_word_set(
    "on since start end day time when visit birth born signup expiry due until from"
)

YES = parse_word_set(
    "yes true positive pos ja oui sí si sì sim wahr vrai verdadero vero verdadeiro waar tak ano "
    "áno da igen evet kyllä ya да так истина ναι 是 有 对 はい あり 예 네 نعم כן हाँ có ใช่ "
    "positiv positif positivo 阳性 陽性 양성 положительный"
)
YES_LETTERS = {
    "y": "n",
    "t": "f",
    "+": "-",
    "-1": "0",
    "j": "n",
    "d": "a",
}  # Access saves true as −1
EVENTS = parse_word_set(
    "case cases dead died death deceased obese overweight sick ill disease diseased infected "
    "malignant cancer tumor tumour abnormal relapse relapsed recurrence event present presence "
    "fraud fraudulent spam default defaulted churn churned attrited bad poor defective diabetic "
    "up affected fall tot verstorben krank cas décédé mort malade caso muerto fallecido enfermo "
    "óbito morto умер болен 死亡 复发 患病"
)
NON_EVENTS = parse_word_set(
    "no false negative neg control controls alive living healthy normal benign absent absence "
    "none censored nein non não nie ne nej nee nem hayır нет ні 否 无 いいえ なし 아니오"
)
NEGATIONS = parse_word_set("not non no un never without kein nicht sin sem не 非 未 不 无")
