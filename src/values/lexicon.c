/* The words themselves. Names of people have letters only, since they also go into emails. */
#include "values/words.h"

static const char first_names[] =
    "Aaron|Abigail|Ada|Adam|Aisha|Akira|Alan|Alice|Amara|Amelia|Amir|Ana|Andre|Angela|Anika|Anna|Anton|Arjun|"
    "Arthur|Astrid|Ava|Beatriz|Ben|Bianca|Boris|Brian|Bruno|Camila|Carlos|Carmen|Caroline|Chen|Chloe|Chris|"
    "Claire|Clara|Connor|Daniel|Daria|David|Deepa|Diana|Diego|Dmitri|Dylan|Edward|Elena|Eli|Elif|Ella|Emeka|"
    "Emil|Emily|Emma|Eric|Erin|Esther|Ethan|Eva|Farah|Fatima|Felix|Fiona|Frank|Freya|Gabriel|George|Giulia|"
    "Grace|Hana|Hannah|Harper|Hassan|Helen|Henry|Hiro|Hugo|Ian|Ibrahim|Imani|Ines|Ingrid|Irene|Isaac|Isabel|"
    "Ivan|Jack|Jacob|Jamal|James|Jana|Jasmine|Javier|Jennifer|Jin|Joanna|John|Jonas|Jorge|Joseph|Julia|Kai|"
    "Karen|Karim|Kate|Keiko|Kenji|Kevin|Kofi|Lars|Laura|Layla|Leah|Lena|Leo|Liam|Lily|Linda|Lucas|Lucia|Luis|"
    "Maja|Marco|Marcus|Maria|Marta|Martin|Mary|Mateo|Maya|Megan|Mei|Mia|Michael|Miguel|Mina|Miriam|Nadia|"
    "Naomi|Natalie|Nathan|Neil|Nia|Nicolas|Nina|Noah|Nora|Oliver|Olivia|Omar|Oscar|Owen|Pablo|Patrick|Paul|"
    "Paula|Pedro|Peter|Priya|Rachel|Rafael|Rahul|Ravi|Rebecca|Robert|Rosa|Ruby|Ruth|Ryan|Samir|Samuel|Sara|"
    "Sean|Simon|Sofia|Sonia|Stefan|Susan|Sven|Tara|Tariq|Teresa|Theo|Thomas|Tomas|Vera|Victor|Wei|William|"
    "Yara|Yasmin|Yuki|Yusuf|Zara|Zoe";

static const char last_names[] =
    "Abbott|Adams|Adeyemi|Ahmed|Ali|Allen|Alvarez|Andersen|Bailey|Baker|Banerjee|Barnes|Bauer|Becker|Bell|"
    "Bennett|Berg|Bianchi|Brooks|Brown|Burke|Campbell|Carter|Castillo|Castro|Chan|Chang|Chavez|Choi|Clark|"
    "Cohen|Coleman|Collins|Cook|Cooper|Costa|Cruz|Das|Davies|Davis|Demir|Diallo|Diaz|Dixon|Doyle|Dubois|"
    "Edwards|Ellis|Eriksson|Evans|Ferrari|Ferreira|Fischer|Fisher|Flores|Foster|Fox|Fraser|Garcia|Gibson|"
    "Gomez|Gordon|Graham|Grant|Gray|Green|Gupta|Haddad|Hall|Hansen|Harris|Hayes|Hill|Hoffmann|Holm|Horvat|"
    "Huang|Hughes|Hunt|Ito|Ivanov|Jackson|Jansen|Jensen|Johnson|Jones|Kaplan|Kaur|Kaya|Keller|Kelly|Khan|Kim|"
    "King|Klein|Kovacs|Kowalski|Kumar|Lambert|Larsen|Laurent|Lee|Lewis|Lim|Lin|Liu|Lopez|Malik|Marino|"
    "Marshall|Martinez|Mason|Mehta|Mendez|Mensah|Meyer|Miller|Mitchell|Moore|Morales|Moreau|Morgan|Morris|"
    "Murphy|Murray|Nair|Nakamura|Nelson|Nguyen|Nielsen|Novak|Nowak|Okafor|Oliveira|Olsen|Ortiz|Osei|Palmer|"
    "Park|Parker|Patel|Pereira|Perez|Perry|Petrov|Popov|Porter|Powell|Price|Quinn|Rahman|Ramirez|Ramos|Rao|"
    "Reed|Reyes|Ricci|Rivera|Roberts|Robinson|Romano|Romero|Ross|Rossi|Ruiz|Russell|Sanchez|Santos|Sato|"
    "Schmidt|Scott|Shah|Sharma|Shaw|Silva|Singh|Smith|Stewart|Stone|Sullivan|Suzuki|Tan|Tanaka|Taylor|Torres|"
    "Tran|Turner|Vargas|Wagner|Walker|Walsh|Wang|Ward|Watson|Weber|White|Wilson|Wong|Wood|Wright|Yang|Yilmaz|"
    "Young|Zhang";

/* City; region; the region's code; country; its ISO 3166 codes. */
#define US ";United States;USA;US|"
static const char places[] =
    "New York;New York;NY" US "Los Angeles;California;CA" US "Chicago;Illinois;IL" US "Houston;Texas;TX" US
    "Phoenix;Arizona;AZ" US "Philadelphia;Pennsylvania;PA" US "Seattle;Washington;WA" US
    "Denver;Colorado;CO" US "Boston;Massachusetts;MA" US "Portland;Oregon;OR" US "Atlanta;Georgia;GA" US
    "Miami;Florida;FL" US "Detroit;Michigan;MI" US "Nashville;Tennessee;TN" US "Columbus;Ohio;OH" US
    "Baltimore;Maryland;MD" US "Minneapolis;Minnesota;MN" US "Charlotte;North Carolina;NC" US
    "Las Vegas;Nevada;NV" US "Milwaukee;Wisconsin;WI" US "Omaha;Nebraska;NE" US "Boise;Idaho;ID" US
    "Richmond;Virginia;VA" US "Tulsa;Oklahoma;OK" US "Louisville;Kentucky;KY" US "New Orleans;Louisiana;LA" US
    "Salt Lake City;Utah;UT" US "Honolulu;Hawaii;HI" US "Anchorage;Alaska;AK" US
    "Albuquerque;New Mexico;NM" US "Newark;New Jersey;NJ" US "Wichita;Kansas;KS" US
    "Toronto;Ontario;ON;Canada;CAN;CA|Vancouver;British Columbia;BC;Canada;CAN;CA|"
    "London;England;EN;United Kingdom;GBR;GB|Glasgow;Scotland;SC;United Kingdom;GBR;GB|"
    "Munich;Bavaria;BY;Germany;DEU;DE|Berlin;Berlin;BE;Germany;DEU;DE|Paris;Ile-de-France;IF;France;FRA;FR|"
    "Barcelona;Catalonia;CT;Spain;ESP;ES|Milan;Lombardy;MI;Italy;ITA;IT|Porto;Porto;PO;Portugal;PRT;PT|"
    "Amsterdam;North Holland;NH;Netherlands;NLD;NL|Ghent;Flanders;VL;Belgium;BEL;BE|"
    "Zurich;Zurich;ZH;Switzerland;CHE;CH|Graz;Styria;ST;Austria;AUT;AT|Cork;Munster;MU;Ireland;IRL;IE|"
    "Stockholm;Stockholm;AB;Sweden;SWE;SE|Bergen;Vestland;VE;Norway;NOR;NO|Aarhus;Jutland;JU;Denmark;DNK;DK|"
    "Helsinki;Uusimaa;UU;Finland;FIN;FI|Reykjavik;Capital Region;CR;Iceland;ISL;IS|"
    "Warsaw;Masovia;MZ;Poland;POL;PL|Brno;South Moravia;JM;Czechia;CZE;CZ|Kosice;Kosice;KI;Slovakia;SVK;SK|"
    "Budapest;Budapest;BU;Hungary;HUN;HU|Brasov;Brasov;BV;Romania;ROU;RO|Varna;Varna;VA;Bulgaria;BGR;BG|"
    "Athens;Attica;AT;Greece;GRC;GR|Split;Dalmatia;DA;Croatia;HRV;HR|Maribor;Drava;DR;Slovenia;SVN;SI|"
    "Novi Sad;Vojvodina;VO;Serbia;SRB;RS|Tallinn;Harju;HA;Estonia;EST;EE|Riga;Riga;RI;Latvia;LVA;LV|"
    "Kaunas;Kaunas;KU;Lithuania;LTU;LT|Lviv;Lviv;LV;Ukraine;UKR;UA|Izmir;Izmir;IZ;Turkey;TUR;TR|"
    "Valletta;Valletta;VA;Malta;MLT;MT|Limassol;Limassol;LI;Cyprus;CYP;CY|Tirana;Tirana;TR;Albania;ALB;AL|"
    "Batumi;Adjara;AJ;Georgia;GEO;GE|Gyumri;Shirak;SH;Armenia;ARM;AM|Guadalajara;Jalisco;JA;Mexico;MEX;MX|"
    "Salvador;Bahia;BA;Brazil;BRA;BR|Rosario;Santa "
    "Fe;SF;Argentina;ARG;AR|Valparaiso;Valparaiso;VS;Chile;CHL;CL|"
    "Medellin;Antioquia;AN;Colombia;COL;CO|Cusco;Cusco;CU;Peru;PER;PE|Quito;Pichincha;PI;Ecuador;ECU;EC|"
    "Montevideo;Montevideo;MO;Uruguay;URY;UY|La Paz;La "
    "Paz;LP;Bolivia;BOL;BO|Luque;Central;CE;Paraguay;PRY;PY|"
    "Heredia;Heredia;HE;Costa Rica;CRI;CR|Colon;Colon;CO;Panama;PAN;PA|Kingston;Surrey;SU;Jamaica;JAM;JM|"
    "Havana;Havana;HA;Cuba;CUB;CU|Antigua;Sacatepequez;SA;Guatemala;GTM;GT|Osaka;Osaka;OS;Japan;JPN;JP|"
    "Shenzhen;Guangdong;GD;China;CHN;CN|Busan;Busan;BU;South Korea;KOR;KR|Mumbai;Maharashtra;MH;India;IND;IN|"
    "Lahore;Punjab;PB;Pakistan;PAK;PK|Dhaka;Dhaka;DH;Bangladesh;BGD;BD|Colombo;Western;WE;Sri Lanka;LKA;LK|"
    "Pokhara;Gandaki;GA;Nepal;NPL;NP|Chiang Mai;Chiang Mai;CM;Thailand;THA;TH|Hanoi;Hanoi;HN;Vietnam;VNM;VN|"
    "Ipoh;Perak;PK;Malaysia;MYS;MY|Singapore;Central;CE;Singapore;SGP;SG|Bandung;West "
    "Java;JB;Indonesia;IDN;ID|"
    "Cebu;Cebu;CE;Philippines;PHL;PH|Siem Reap;Siem "
    "Reap;SR;Cambodia;KHM;KH|Erdenet;Orkhon;OR;Mongolia;MNG;MN|"
    "Almaty;Almaty;AL;Kazakhstan;KAZ;KZ|Bukhara;Bukhara;BU;Uzbekistan;UZB;UZ|Haifa;Haifa;HA;Israel;ISR;IL|"
    "Amman;Amman;AM;Jordan;JOR;JO|Beirut;Beirut;BA;Lebanon;LBN;LB|Dubai;Dubai;DU;United Arab Emirates;ARE;AE|"
    "Doha;Doha;DA;Qatar;QAT;QA|Salalah;Dhofar;ZU;Oman;OMN;OM|Riyadh;Riyadh;RI;Saudi Arabia;SAU;SA|"
    "Cairo;Cairo;CA;Egypt;EGY;EG|Fez;Fez-Meknes;FM;Morocco;MAR;MA|Sfax;Sfax;SF;Tunisia;TUN;TN|"
    "Oran;Oran;OR;Algeria;DZA;DZ|Lagos;Lagos;LA;Nigeria;NGA;NG|Kumasi;Ashanti;AH;Ghana;GHA;GH|"
    "Dakar;Dakar;DK;Senegal;SEN;SN|Mombasa;Mombasa;MO;Kenya;KEN;KE|Arusha;Arusha;AR;Tanzania;TZA;TZ|"
    "Kampala;Central;CE;Uganda;UGA;UG|Kigali;Kigali;KI;Rwanda;RWA;RW|Gondar;Amhara;AM;Ethiopia;ETH;ET|"
    "Cape Town;Western Cape;WC;South Africa;ZAF;ZA|Windhoek;Khomas;KH;Namibia;NAM;NA|"
    "Lusaka;Lusaka;LU;Zambia;ZMB;ZM|Maun;North West;NW;Botswana;BWA;BW|Douala;Littoral;LT;Cameroon;CMR;CM|"
    "Melbourne;Victoria;VI;Australia;AUS;AU|Dunedin;Otago;OT;New Zealand;NZL;NZ|Suva;Central;CE;Fiji;FJI;FJ|"
    "Apia;Tuamasaga;TU;Samoa;WSM;WS";

static const char files[] = "pdf;application/pdf|png;image/png|jpg;image/jpeg|csv;text/csv|txt;text/plain|"
                            "json;application/json|zip;application/zip|mp4;video/mp4|html;text/html|"
                            "gif;image/gif|mp3;audio/mpeg|svg;image/svg+xml|webp;image/webp";

static const char languages[] =
    "English;en;en-US|Spanish;es;es-ES|French;fr;fr-FR|German;de;de-DE|Italian;it;it-IT|Portuguese;pt;pt-BR|"
    "Dutch;nl;nl-NL|Swedish;sv;sv-SE|Polish;pl;pl-PL|Turkish;tr;tr-TR|Japanese;ja;ja-JP|Korean;ko;ko-KR|"
    "Chinese;zh;zh-CN|Hindi;hi;hi-IN|Arabic;ar;ar-EG|Greek;el;el-GR|Czech;cs;cs-CZ|Danish;da;da-DK|"
    "Finnish;fi;fi-FI|Ukrainian;uk;uk-UA";

const WordSource word_sources[WORD_SOURCES] = {
    {"first", first_names, 0, TOPIC_FIRST_NAME},
    {"middle", first_names, 0, TOPIC_NONE},
    {"last", last_names, 0, TOPIC_LAST_NAME},
    {"founder", last_names, 0, TOPIC_NONE},
    {"city", places, 0, TOPIC_PLACE},
    {"region", places, 1, TOPIC_PLACE},
    {"region_code", places, 2, TOPIC_PLACE},
    {"country", places, 3, TOPIC_PLACE},
    {"country_long_code", places, 4, TOPIC_PLACE},
    {"country_code", places, 5, TOPIC_PLACE},
    {"extension", files, 0, TOPIC_FILE},
    {"mime", files, 1, TOPIC_FILE},
    {"language", languages, 0, TOPIC_NONE},
    {"language_code", languages, 1, TOPIC_NONE},
    {"locale", languages, 2, TOPIC_NONE},
    {.name = "domain", .entries = "example.com|example.org|example.net"},
    {.name = "noun",
     .entries =
         "anchor|apple|arrow|atlas|autumn|badge|basin|bay|beacon|birch|bloom|breeze|bridge|brook|cabin|"
         "canyon|castle|cedar|circle|cliff|cloud|coast|comet|compass|coral|crane|creek|crown|dawn|delta|"
         "dune|eagle|echo|elm|ember|falcon|fern|field|flame|forest|frost|garden|gate|glacier|grove|"
         "harbor|haven|hazel|heron|hill|horizon|island|ivy|journey|lagoon|lake|lantern|leaf|maple|"
         "meadow|mesa|mill|mirror|moon|moss|oak|ocean|orbit|orchard|otter|peak|pearl|pine|planet|pond|"
         "prairie|prism|quartz|rain|raven|reef|ridge|river|sage|sail|shadow|shore|signal|sky|spark|"
         "spring|star|stone|storm|summit|tide|tower|trail|valley|voyage|wave|willow|winter|zenith"},
    {.name = "adjective",
     .entries =
         "amber|ancient|azure|bold|brave|bright|broad|calm|clear|clever|cool|crimson|crisp|curious|"
         "daring|deep|distant|eager|early|eastern|endless|fair|final|first|fresh|gentle|golden|grand|"
         "green|hidden|high|hollow|keen|late|little|lively|lone|long|lost|lucky|mellow|misty|narrow|new|"
         "noble|northern|old|open|pale|proud|quiet|rapid|rare|red|rising|royal|secret|silent|silver|"
         "steady|sunny|swift|warm|wild"},
    {.name = "quality",
     .entries = "Classic|Compact|Deluxe|Everyday|Folding|Handmade|Heavy|Large|Light|Mini|Modern|Portable|"
                "Premium|Recycled|Rugged|Rustic|Slim|Smart|Sturdy|Travel|Vintage|Woven"},
    {.name = "material",
     .entries = "Bamboo|Brass|Canvas|Ceramic|Copper|Cork|Cotton|Felt|Glass|Granite|Leather|Linen|Marble|Oak|"
                "Rubber|Silk|Steel|Walnut|Wool"},
    {.name = "item",
     .entries =
         "Apron|Backpack|Basket|Belt|Bench|Blanket|Bottle|Bowl|Box|Brush|Cap|Chair|Clock|Coaster|Cushion|"
         "Desk|Frame|Gloves|Hammock|Jacket|Jar|Kettle|Keyboard|Lamp|Mat|Mirror|Mug|Notebook|Pan|Pen|"
         "Planter|Plate|Rack|Rug|Scarf|Shelf|Shirt|Speaker|Stool|Table|Teapot|Tent|Towel|Tray|Umbrella|"
         "Vase|Wallet|Watch"},
    {.name = "trade",
     .entries =
         "Analytics|Bank|Books|Brands|Capital|Consulting|Design|Energy|Farms|Foods|Freight|Group|Health|"
         "Holdings|Labs|Logistics|Media|Motors|Partners|Software|Studio|Supply|Systems|Works"},
    {.name = "category",
     .entries =
         "Art|Automotive|Beauty|Books|Business|Clothing|Comedy|Crafts|Drama|Education|Electronics|Finance|"
         "Fitness|Food|Furniture|Games|Garden|Health|History|Home|Jewelry|Kitchen|Movies|Music|Nature|"
         "News|Office|Outdoors|Pets|Photography|Science|Shoes|Sports|Stationery|Tools|Toys|Travel"},
    {.name = "department",
     .entries =
         "Accounting|Design|Engineering|Facilities|Finance|Legal|Logistics|Marketing|Operations|People|"
         "Product|Purchasing|Quality|Research|Sales|Security|Support|Training"},
    {.name = "subject",
     .entries = "Our team|The customer|The supplier|A reviewer|The manager|Support|The owner|An editor|"
                "The designer|Our partner|The auditor|A colleague|The vendor|The committee|Finance|We|"
                "The new hire|The analyst|The night shift|A volunteer"},
    {.name = "verb",
     .entries =
         "approved|archived|asked about|changed|checked|completed|confirmed|discussed|drafted|improved|"
         "prepared|published|received|requested|reviewed|revised|shared|signed off on|tested|updated"},
    {.name = "task",
     .entries =
         "Approve|Archive|Check|Complete|Confirm|Discuss|Draft|Fix|Improve|Plan|Prepare|Publish|Review|"
         "Share|Simplify|Test|Translate|Update"},
    {.name = "object",
     .entries =
         "the annual report|the latest order|the delivery plan|the spring catalog|the budget|the contract|"
         "the release notes|the price list|the floor plan|the survey results|the invoice|the schedule|"
         "the user guide|the sample batch|the roadmap|the return policy|the meeting notes|the proposal|"
         "the inventory|the landing page|the checklist|the newsletter|the forecast|the backup plan"},
    {.name = "aside",
     .entries = "last week|this morning|before the deadline|after a short delay|with minor changes|"
                "ahead of schedule|for the next quarter|during the call|without any problems|as agreed|"
                "for the second time|on short notice|in great detail|at the main office|over the weekend|"
                "right after lunch"},
    {.name = "color",
     .entries = "red|green|blue|black|white|yellow|orange|purple|pink|brown|gray|teal|navy|olive|silver|gold|"
                "beige|maroon|coral|indigo"},
    {.name = "zone",
     .entries =
         "UTC|America/New_York|America/Chicago|America/Denver|America/Los_Angeles|America/Toronto|"
         "America/Sao_Paulo|America/Mexico_City|Europe/London|Europe/Paris|Europe/Berlin|Europe/Madrid|"
         "Europe/Warsaw|Africa/Lagos|Africa/Nairobi|Asia/Dubai|Asia/Kolkata|Asia/Singapore|Asia/Tokyo|"
         "Asia/Seoul|Australia/Sydney|Pacific/Auckland"},
};
