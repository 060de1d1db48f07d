# ruff: noqa: E501, RUF001
import pytest

from bouncer.core.prompts import phrases
from bouncer.core.prompts.sizing import size_of

# Model-written: vague, about the whole repository, about something broken, and clear.
SAMPLES = {
    "English": ("Can you fix this, please?", "Explain the entire codebase", "Login crashes", "Fix the login form"),
    "Vietnamese": ("sửa nó đi", "Đọc toàn bộ dự án", "Trang chủ bị lỗi", "Sửa nút đăng nhập"),
    "Chinese": ("帮我修复一下。", "请阅读整个代码库", "登录时报错", "修复登录按钮"),
    "Japanese": ("これを直してください", "コードベース全体を読んで", "ログインでエラーが出る", "ログイン画面を直して"),
    "Korean": ("이거 고쳐줘", "전체 코드베이스를 검토해줘", "로그인에서 오류가 나요", "로그인 버튼 고쳐줘"),
    "Spanish": ("¡Arréglalo!", "Revisa todo el código", "El login falla", "Arregla el login"),
    "Portuguese": ("conserta isso", "Leia o projeto inteiro", "O login quebrou", "Corrija o login"),
    "French": ("répare ça stp", "Relis tout le projet", "Le login plante", "Corrige le login"),
    "German": ("Reparier das bitte", "Lies die gesamte Codebasis", "Der Login ist kaputt", "Behebe den Login"),
    "Russian": ("почини это", "Изучи всю кодовую базу", "Вход падает", "Почини вход"),
    "Ukrainian": ("виправ це", "Переглянь весь проєкт", "Вхід не працює", "Виправ вхід"),
    "Indonesian": ("tolong perbaiki ini", "Baca seluruh proyek", "Login gagal", "Perbaiki login"),
    "Turkish": ("Bunu düzelt", "Tüm kod tabanını incele", "Giriş çalışmıyor", "Girişi düzelt"),
    "Italian": ("sistemalo", "Leggi l'intero progetto", "Il login non funziona", "Sistema il login"),
    "Polish": ("napraw to", "Przejrzyj cały projekt", "Logowanie nie działa", "Napraw logowanie"),
    "Dutch": ("los het op", "Bekijk de hele codebase", "Inloggen werkt niet", "Repareer de knop"),
    "Arabic": ("أصلح هذا", "راجع المشروع بالكامل", "تسجيل الدخول لا يعمل", "أصلح زر الدخول"),
    "Thai": ("แก้ให้หน่อย", "อ่านโค้ดทั้งหมด", "หน้าล็อกอินไม่ทำงาน", "แก้ปุ่มล็อกอิน"),
    "Hindi": ("इसे ठीक करो", "पूरे कोडबेस को पढ़ो", "लॉगिन काम नहीं कर रहा", "लॉगिन ठीक करो"),
    "Swedish": ("fixa det här", "Läs hela kodbasen", "Inloggningen kraschar", "Fixa knappen"),
}  # fmt: skip


@pytest.mark.parametrize("language", phrases.languages())
def test_each_language(language):
    vague, whole, broken, clear = SAMPLES[language]
    assert (phrases.vague_in(vague), phrases.vague_in(clear)) == (language, None)
    assert [phrases.beside_the_whole(text) is None for text in (whole, clear)] == [False, True]
    assert [phrases.has(text, "broken") for text in (broken, clear)] == [True, False]


def test_accents_may_be_left_out():
    assert phrases.vague_in("sua loi di") == "Vietnamese"


@pytest.mark.parametrize(
    "text", ["fix CI", "fix #12", "fix app.code", "fix `it`", "continue", "do it", "thanks", "hi"]
)
def test_short_is_not_vague(text):
    assert phrases.vague_in(text) is None


@pytest.mark.parametrize(
    "text", ["Don't read the whole codebase, only the parser", "The whole project fails to build"]
)
def test_a_mention_of_the_whole_is_not_a_request_for_it(text):
    assert phrases.beside_the_whole(text) is None


@pytest.mark.parametrize(
    "text", ["Review the whole repo without changing it", "Analyze all files in this repository"]
)
def test_a_request_for_the_whole_may_be_worded_freely(text):
    assert phrases.beside_the_whole(text) is not None


@pytest.mark.parametrize(
    ("text", "size"),
    [
        ("Fix the typo in README.md", "trivial"),
        ("Bump the version to 1.2.3", "trivial"),
        ("把 total 重命名为 sum", "trivial"),
        ("Add pagination to the users endpoint", "standard"),
        ("Fix the crash in src/cart.py", "standard"),
        ("Migrate the app to Postgres", "complex"),
        ("Rename the user model across all services", "complex"),
        ("Update a.py, b.py, c.py and d.py", "complex"),
        ("Fix the typo and then build a billing system", None),
        ("Write a compiler", None),
        ("Why is login slow?", None),
    ],
)
def test_sizes(text, size):
    assert size_of(text) == size
