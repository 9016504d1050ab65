import pytest

ENGLISH = {
    "½ cup milk": ["milk"],
    "1 1/2 tsp. salt": ["salt"],
    "2–3 large carrots, peeled and diced": ["carrot"],
    "400g chopped tomatoes": ["tomato"],
    "100g/3½oz walnuts": ["walnut"],
    "2 x 400g tins chickpeas, drained": ["chickpea"],
    "One 2-inch-long piece of ginger": ["ginger"],
    "1 (14-ounce) can (chickpeas)": ["chickpea"],
    "Spices (cumin, paprika)": ["cumin", "paprika"],
    "1 tsp spice (cumin)": ["cumin"],
    "1 cup nuts (walnuts or pecans)": ["nut"],
    "1 cup sauce (tomato)": ["sauce"],
    "1 lb beef, ground": ["ground beef"],
    "1 lb beef, ground, at room temperature": ["ground beef"],
    "1 cup oats, ground": ["oat"],
    "1 potato skillet": ["potato skillet"],
    "herbs (e.g. dill, mint)": ["herb"],
    "butter for the springform pan": ["butter"],
    "1 pan": ["pan"],
    "\x1b[32m2 eggs\x1b[0m": ["egg"],
    "Flour - 200 g": ["all-purpose flour"],
    "Eggs x2": ["egg"],
    "Salt: 1 tsp": ["salt"],
    "For the glaze: 2 tbsp honey": ["honey"],
    "1/4 cup or more milk": ["milk"],
    "3 cloves garlic": ["garlic"],
    "6 cloves": ["clove"],
    "1 pound cake": ["pound cake"],
    "1 pound cake flour": ["cake flour"],
    "2 French rolls": ["french roll"],
    "2 peppers": ["bell pepper"],
    "Juice and zest of 2 limes": ["lime"],
    "Acme™ snow peas": ["snow pea"],
    "Heinz ketchup": ["ketchup"],
    "salt and pepper": ["salt", "black pepper"],
    "salt, pepper, and cumin": ["salt", "black pepper", "cumin"],
    "1 each red and green bell pepper": ["red bell pepper", "green bell pepper"],
    "lemon zest and juice": ["lemon zest", "lemon juice"],
    "1 lemon, juice only": ["lemon"],
    "butter or olive oil": ["butter"],
    "1 quart chicken, beef, or vegetable stock": ["chicken broth"],
    "1 cup fresh or dried figs": ["fig"],
    "boneless, skinless chicken thighs": ["chicken thigh"],
    "1 bunch green or purple basil, tarragon, or parsley": ["green basil"],
    "1 turkey (12 lb), any feathers and quills removed with tweezers or pliers": ["turkey"],
    "1 onion studded with 2 cloves": ["onion"],
    "2 tsp white or black poppy seeds": ["white poppy seed"],
    "as needed oil": ["oil"],
    "bowtie pasta": ["farfalle"],
    "1 box wheat thins": ["wheat thins"],
    "1 cup half-and-half": ["half-and-half"],
    "1 cup half and half": ["half-and-half"],
    "1 tsp 5 spice powder": ["five-spice powder"],
    "4 hot dogs": ["hot dog"],
    "200 g 00 flour": ["00 flour"],
    "1 tsp cream of tartar": ["cream of tartar"],
    "tofu piece": ["tofu"],
    "steamed egg": ["egg"],
    "2 hard-boiled eggs": ["egg"],
    "1 lb ground beef": ["ground beef"],
    "1 lb minced beef": ["ground beef"],
    "1 tsp garlic powder": ["garlic powder"],
    "2 jalape&ntilde;os &amp; 1 lime": ["jalapeño", "lime"],
    "🍅 <b>2</b> tomatoes": ["tomato"],
    "１００ｇ ｓｕｇａｒ": ["sugar"],
    "2 lbs carrots": ["carrot"],
    "1 rib roast": ["rib roast"],
    "3 lb pot roast": ["pot roast"],
    "1/2 metric cup (~125ml) water": ["water"],
    "1 cup 2 percent milk": ["reduced-fat milk"],
    "1 tea cake": ["tea cake"],
    "red, yellow and green bell peppers": ["red bell pepper", "yellow bell pepper", "green bell pepper"],
    "gold or silver luster dust": ["gold luster dust"],
    "1 chocolate-cookie pie crust or graham-cracker pie crust": ["chocolate-cookie pie crust"],
    "1 foie gras terrine": ["foie gras terrine"],
    "8 taco-size corn tortillas": ["corn tortilla"],
    "olive oil ADVERTISEMENT": ["olive oil"],
    "3 None carrots": ["carrot"],
    "10 ounces, weight Spinach": ["spinach"],
    "8 ounces, fluid Whole Milk": ["whole milk"],
    "16 large (shrimp), 4 per person": ["shrimp"],
    "to garnish Parsley": ["parsley"],
    "for frying Vegetable Oil": ["vegetable oil"],
    "2 Guntur Chillies": ["guntur chile"],
    "1 lb hamburger or ground chicken": ["hamburger"],
    "1/2 cup 1000 Island dressing": ["thousand island dressing"],
    "Bones from 1 chicken": ["chicken bone"],
    "2 cups cut up chicken": ["chicken"],
}
CHINESE = {
    "两勺生抽": ["生抽"],
    "老抽两勺": ["老抽"],
    "适量盐": ["盐"],
    "1 tsp泡打粉": ["泡打粉"],
    "三分之一个洋葱": ["洋葱"],
    "一块五花肉": ["五花肉"],
    "三个八角": ["八角"],
    "三文鱼 两片": ["三文鱼"],
    "十三香少许": ["十三香"],
    "200包菜": ["包菜"],
    "雞蛋 ２個": ["鸡蛋"],
    "姜片": ["姜"],
    "葱花": ["葱"],
    "粉丝一把": ["粉丝"],
    "切好的土豆丝": ["土豆"],
    "葱姜蒜": ["葱", "姜", "蒜"],
    "葱末姜末 各5克": ["葱", "姜"],
    "油盐酱醋": ["食用油", "盐", "酱", "醋"],
    "香菜油": ["香菜油"],
    "盐和胡椒粉": ["盐", "胡椒粉"],
    "和牛 200g": ["和牛"],
    "生抽或老抽": ["生抽"],
    "李锦记蚝油 1勺": ["蚝油"],
    "200克（低筋面粉）": ["低筋面粉"],
    "调料（盐、醋）": ["盐", "醋"],
    "10克香料（八角、桂皮）": ["八角", "桂皮"],
    "火锅底料": ["火锅底料"],
    "主料：五花肉": ["五花肉"],
    "60g香油:": ["香油"],
    "根据个人口味添加 盐": ["盐"],
    "成团即可玉米油": ["玉米油"],
    "牛奶 200g，调料2": ["牛奶"],
    "适量 cream cheese": ["cream cheese"],
    "1 袋半成品薯条": ["半成品薯条"],
}
OTHER_LANGUAGES = {
    "3 Zwiebeln": ["zwiebeln"],
    "500 g Mehl": ["mehl"],
    "1 Pck. Vanillezucker": ["vanillezucker"],
    "2.5 Deziliter Milch": ["milch"],
    "200 g de farine": ["farine"],
    "2 tazas de harina": ["harina"],
    "200 г муки": ["муки"],
    "玉ねぎ 1個": ["玉ねぎ"],
    "鶏もも肉": ["鶏もも肉"],
    "돼지고기 300g": ["돼지고기"],
    "नमक": ["नमक"],
    "น้ำปลา": ["น้ำปลา"],
    "nước mắm": ["nước mắm"],
    "crème fraîche": ["crème fraîche"],
}


@pytest.mark.parametrize(("line", "names"), (ENGLISH | CHINESE | OTHER_LANGUAGES).items())
def test_line_gives_its_names(vocabulary, line, names):
    assert vocabulary.normalize(line) == names


@pytest.mark.parametrize(
    "line",
    ["For the sauce:", "FOR THE DRESSING", "FILLING", "1. Dough:", "Equipment: a wok", "【主料】", "腌料：", "#酱汁"],
)
def test_heading_gives_no_name(vocabulary, line):
    parsed = vocabulary.read(line)
    assert parsed.heading
    assert parsed.names == ()


NO_FOODS = [
    *("Sauce", "Topping", "ADVERTISEMENT", "1 9-inch springform pan", "8 ramekins", "烤箱", "不粘平底锅 1个", "冰箱"),
    *("heavy-duty aluminum foil", "salad bowl", "1 Potato Masher", "a candy or instant-read thermometer", "牙签"),
    *("12 metal or wooden skewers", "soften", "also called magret", "avoid pattypan squash", "Heat the oven"),
    "*Tahini is available at some supermarkets, and at natural foods stores.",
]


@pytest.mark.parametrize("line", NO_FOODS)
def test_a_bare_heading_a_utensil_or_a_remark_gives_no_name(vocabulary, line):
    parsed = vocabulary.read(line)
    assert (parsed.names, parsed.attributes, parsed.heading) == ((), (), True)


@pytest.mark.parametrize(
    ("line", "names", "alternatives"),
    [
        ("butter or margarine", ("butter",), ("margarine",)),
        ("1 cup butter (or margarine)", ("butter",), ("margarine",)),
        ("chicken, beef, or vegetable stock", ("chicken broth",), ("beef broth", "vegetable broth")),
        ("1 eggplant or aubergine", ("eggplant",), ()),
        ("1 cup milk, or more", ("milk",), ()),
        ("生抽或老抽", ("生抽",), ("老抽",)),
    ],
)
def test_alternatives_stand_beside_the_name(vocabulary, line, names, alternatives):
    assert (vocabulary.read(line).names, vocabulary.read(line).alternatives) == (names, alternatives)


@pytest.mark.parametrize(
    ("wordy", "food"),
    [("slender green beans", "green bean"), ("baby kale leaves", "baby kale"), ("dried linguine", "linguine")],
)
def test_a_wordy_form_joins_its_food(vocabulary, wordy, food):
    assert vocabulary.resolve(wordy)[:2] == (food, "wordy")


@pytest.mark.parametrize("name", ["dried zucchini", "hot milk", "cherry liqueur", "pacific herring"])
def test_a_word_that_may_make_another_food_stays(vocabulary, name):
    assert vocabulary.resolve(name).how != "wordy"


@pytest.mark.parametrize(
    "line", ["", "  ", "2 cups", "适量", "(optional)", "🍓", "finely chopped", "grated on a box grater"]
)
def test_line_without_a_food_gives_no_name(vocabulary, line):
    assert vocabulary.normalize(line) == []


@pytest.mark.parametrize(
    ("line", "attributes"),
    [
        ("tofu piece", ("piece",)),
        ("steamed egg", ("steamed",)),
        ("1 onion, peeled and finely chopped", ("peeled", "chopped")),
        ("zest of 1 lemon", ("zest",)),
        ("姜片", ("片",)),
        ("去皮土豆丁", ("去皮", "丁")),
        ("1 lb minced beef", ()),
    ],
)
def test_cutting_and_cooking_words_are_kept_as_attributes(vocabulary, line, attributes):
    assert vocabulary.read(line).attributes == attributes
