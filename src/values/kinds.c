#include "values/kinds.h"

#define HEADING "{^adjective} {^noun}{+ }\n{^noun}{+ }"
#define SHORT_PROSE "{task} {object}{+ }\n{^adjective} {noun}{+ }"
#define PROSE SENTENCE "{+ }\n{subject} {verb} {object}.{+ }\n" SHORT_PROSE
#define HEX_BLOCKS "{x*8}-{x*4}-4{x*3}-{8|9|a|b}{x*3}-{x*12}"

/* Where several kinds share a keyword, the first that suits the column's type has it. */
const Kind kinds[] = {
    /* People */
    {"full_name",
     "fullname realname legalname contact author owner creator recipient sender assignee =by clerk",
     "{first} {last}{+ }\n{first}{+ }", .traits = KIND_ROW,
     .subjects =
         "user customer cust person people employee member author contact actor staff student teacher "
         "patient doctor owner manager driver player guest client admin profile subscriber recipient "
         "sender creator artist director holder candidate attendee passenger buyer lead editor"},
    {"display_name", "displayname", "{first} {last}{+ }\n{first}{+ }", .traits = KIND_ROW},
    {"first_name", "firstname =fname =first givenname forename nickname", "{first}{+ }", .traits = KIND_ROW},
    {"middle_name", "middlename =middle", "{middle}{+ }\n{A~2}", .null_percent = 50},
    {"last_name", "lastname =lname =last surname familyname", "{last}{+ }", .traits = KIND_ROW},
    {"username", "username login loginname loginid handle screenname =user nick",
     "{_first}_{_last}{#}\n{_first}{_last}{#}\n{_first}{#}", .traits = KIND_ROW},
    {"email", "email mail emailaddress emailaddr mailaddress",
     "{_first}.{_last}{#}@{domain}\n{_first}{#}@{domain}\n{_first}{#}@{a|b|c}.test\n{z~6}@a.test",
     .traits = KIND_ROW, .null_percent = 5},
    {"phone", "phone phonenumber phoneno telephone tel mobile mobilenumber cell *fax faxnumber msisdn",
     "+1-{201-989}-555-01{00-99}\n+1{201-989}55501{00-99}\n{201-989}-555-01{00-99}\n{201-989}55501{00-99}\n"
     "+999{9*9}\n555-01{00-99}\n555{9~9}",
     .null_percent = 20},
    {"password", "password passwd pwd passwordhash passworddigest passhash",
     .templates = "$2b$12${z*53}\n{x~32}"},
    {"gender", "gender sex", "{female|male|female|male|other}\n{F|M}", .high = 2},
    {"salutation", "salutation honorific courtesy", .templates = "{Mr.|Ms.|Mrs.|Dr.|Mx.}"},
    {"job_title", "jobtitle occupation profession position contacttitle",
     "{department} {Manager|Analyst|Lead|Assistant|Director|Specialist}{+ }\n{Manager|Analyst|Lead|Clerk}{+ "
     "}",
     .subjects = "job occupation position"},
    {"role", "role", "{member|member|member|admin|editor|viewer|owner|guest}{+_}", .high = 3,
     .traits = KIND_USUAL, .subjects = "role"},
    {"age", "age", .low = 18, .high = 85},

    /* Places */
    {"address", "address addr street streetaddress addressline",
     "{1-9999} {^noun} {Street|Avenue|Road|Lane|Drive|Way}{+ }\n{1-999} {^noun} {St|Ave|Rd}{+ }\n{1-99} "
     "{^noun}{+ }",
     .subjects = "street"},
    {"address_2", "address2 addr2 street2 addressline2 line2 apartment suite", "{Apt|Suite|Unit} {1-999}{+-}",
     .null_percent = 60},
    {"city", "city town locality location hometown birthplace", "{city}{+ }", .traits = KIND_ROW,
     .subjects = "city town location place warehouse branch office airport station"},
    {"region", "region province stateprovince county district territory", "{region}{+ }\n{region_code}",
     .traits = KIND_ROW, .subjects = "region state province county district territory"},
    {"region_code", "statecode regioncode provincecode", "{region_code}\n{A*2}\n{A*3}", .traits = KIND_ROW},
    {"country", "country nation nationality", "{country}{+ }\n{country_long_code}\n{country_code}",
     .traits = KIND_ROW, .subjects = "country nation countryregion"},
    {"country_code", "countrycode countryregioncode countryiso iso2 alpha2", "{country_code}\n{A*2}\n{A*3}",
     .traits = KIND_ROW},
    {"postcode", "postcode postalcode zipcode *zip postal", "{10000-99999}\n{10000-99999}-{9*4}",
     .low = 10000, .high = 99999},
    {"latitude", "latitude lat", .low = -60, .high = 70, .decimals = 6},
    {"longitude", "longitude lon lng", .low = -179, .high = 179, .decimals = 6},
    {"time_zone", "timezone tz", "{zone}\nUTC", .traits = KIND_USUAL},
    {"locale", "locale culture", "{locale}\n{a*2}-{A*2}\n{language_code}", .traits = KIND_USUAL},
    {"language_code", "language lang languagecode langcode", "{language_code}\n{a*2}\n{a*3}",
     .traits = KIND_USUAL},
    {"language", "languagename", "{language}{+ }", .subjects = "language"},

    /* Trade */
    {"company",
     "company organization organisation employer manufacturer mfgr brand vendor supplier publisher",
     "{founder} {trade}{+ }\n{founder}{+ }",
     .subjects = "company organization organisation org vendor supplier brand manufacturer publisher tenant "
                 "store shop business merchant shipper carrier bank partner account workspace"},
    {"department", "department dept division team", "{department}{+ }",
     .subjects = "department dept team group"},
    {"product", "product", "{quality} {material} {item}{+ }\n{material} {item}{+ }\n{item}{+ }",
     .subjects = "product item part good goods variant merchandise"},
    {"category", "category genre topic segment industry", "{category}{+ }", .low = 1, .high = 10,
     .subjects = "category subcategory genre topic industry"},
    {"code",
     "*code sku ref reference serial number no num nr identifier account barcode isbn ssn id abbreviation "
     "abbr symbol ticker",
     .templates = "{A*3}-{9*5}\n{A*3}-{9*9}\n{A*2}{9~4}\n{A~8}"},
    {"currency", "currency currencycode ccy",
     "{USD|USD|USD|EUR|EUR|GBP|JPY|CAD|AUD|CHF|SEK|INR|BRL|MXN}\n{A*3}", .traits = KIND_USUAL},
    {"unit", "unit uom unitofmeasure", .templates = "{each|kg|g|l|ml|m|cm|box|pack}{+_}"},
    {"color", "color colour", "{color}{+ }", .subjects = "color colour"},
    {"hex_color", "hexcolor colorhex colorcode bgcolor backgroundcolor", .templates = "#{x*6}\n{x*6}"},
    {"price", "price *cost *fee freight charge shipping", .low = 1, .high = 500, .decimals = 2,
     .traits = KIND_SKEWED},
    {"amount", "amount *amt total subtotal balance *bal revenue budget payment credit debit sales *ytd spend",
     .low = 5, .high = 5000, .decimals = 2, .traits = KIND_SKEWED},
    {"cents", "cents", .low = 100, .high = 50000, .traits = KIND_SKEWED},
    {"salary", "salary income wage", .low = 30000, .high = 180000, .traits = KIND_SKEWED},
    {"quantity", "quantity *qty units seats guests", .low = 1, .high = 10, .traits = KIND_SKEWED},
    {"percent", "percent percentage *pct progress score", .high = 100, .decimals = 1},
    {"ratio", "ratio rate discount tax probability factor fraction confidence share accuracy", .high = 1,
     .decimals = 2, .traits = KIND_SKEWED},
    {"rating", "rating stars", .low = 1, .high = 5, .decimals = 1},

    /* Writing */
    {"name", "*name label alias", HEADING, .null_percent = 5},
    {"title", "title headline heading caption", "The {^adjective} {^noun}{+ }\n" HEADING, .null_percent = 5,
     .subjects = "book film movie album track song post article page series episode"},
    {"subject", "subject summary", SHORT_PROSE, .subjects = "task todo issue ticket"},
    {"sentence",
     "description *desc descr comment comments *note notes message *msg reason remark remarks detail "
     "details *text hint excerpt explanation instructions question answer feedback",
     PROSE, .null_percent = 25},
    {"paragraph", "body content contents bio biography about review abstract overview synopsis html markdown",
     SENTENCE " " SENTENCE "{+ }\n" PROSE, .null_percent = 15},
    {"error", "error errormessage exception", "Could not {_task} {object}{+ }", .null_percent = 80},
    {"slug", "*slug key namespace permalink queue channel bucket subdomain",
     "{adjective}-{noun}{+-}\n{noun}{+-}\n{noun}{+}",
     .subjects = "setting config option permission key param parameter variable field column table attribute "
                 "property feature flag queue schema database"},
    {"word", "tag tags keyword keywords term word value ethnicity", "{noun}{+-}", .subjects = "tag keyword"},

    /* States */
    {"status", "status state stage phase outcome result",
     "{active|active|active|active|pending|pending|inactive|archived}{+_}\n{new|open|done}\n{A|P|C}",
     .high = 3, .traits = KIND_USUAL, .null_percent = 2, .subjects = "status"},
    {"order_status", "orderstatus shipmentstatus deliverystatus",
     "{delivered|delivered|delivered|shipped|shipped|paid|pending|cancelled}{+_}\n{new|paid|sent}\n{O|P|F}",
     .high = 4, .traits = KIND_USUAL, .null_percent = 2},
    {"payment_status", "paymentstatus invoicestatus transactionstatus",
     "{paid|paid|paid|paid|pending|failed|refunded}{+_}\n{P|F|R}", .high = 3, .traits = KIND_USUAL,
     .null_percent = 2},
    {"run_status", "jobstatus taskstatus runstatus buildstatus",
     "{completed|completed|completed|running|pending|failed}{+_}\n{C|R|F}", .high = 3, .traits = KIND_USUAL,
     .null_percent = 2},
    {"type", "*type kind class mode tier plan format style scope source origin method provider visibility",
     "{standard|standard|standard|basic|premium|custom|internal|external}{+_}\n{A|B|C}", .low = 1, .high = 4,
     .traits = KIND_USUAL, .null_percent = 5, .subjects = "type kind plan tier"},
    {"payment_method", "paymentmethod paymenttype", "{card|card|card|transfer|cash|wallet}{+_}", .low = 1,
     .high = 4, .traits = KIND_USUAL},
    {"priority", "priority severity level importance", "{low|medium|medium|high|urgent}{+_}", .low = 1,
     .high = 5, .traits = KIND_USUAL},
    {"action", "action event operation verb", "{create|update|update|view|view|delete|login|export}{+_}",
     .low = 1, .high = 6},

    /* Computers */
    {"url", "*url *uri link href website homepage =site endpoint referrer referer webhook",
     "https://{domain}/{adjective}-{noun}{+-}\nhttps://{noun}{+}.test", .null_percent = 20},
    {"image_url",
     "image imageurl avatar avatarurl photo photourl picture pictureurl thumbnail thumbnailurl logo logourl "
     "icon iconurl",
     "https://{domain}/images/{x*12}.{png|jpg}\n{noun}{+-}.png", .traits = KIND_OPAQUE, .null_percent = 30},
    {"host", "*host hostname domain domainname fqdn server servername", "{noun}{+}.{domain}\n{noun}{+}.test",
     .subjects = "host domain server node"},
    {"ip", "ip ipaddress ipaddr ipv4 remoteaddr remoteaddress",
     .templates =
         "{192.0.2|198.51.100|203.0.113}.{1-254}\n2001:db8::{x*4}:{x*4}:{x*4}\n10.{0-255}.{0-255}.{1-254}"},
    {"mac", "mac macaddress macaddr", .templates = "02:{x*2}:{x*2}:{x*2}:{x*2}:{x*2}"},
    {"port", "port", .low = 1024, .high = 9999, .traits = KIND_USUAL},
    {"user_agent", "useragent",
     .templates = "Mozilla/5.0 ({X11|Macintosh|Windows NT 10.0}) Gecko/20100101 Firefox/{100-130}.0{+.}"},
    {"browser", "browser", .templates = "{Chrome|Chrome|Chrome|Safari|Safari|Firefox|Edge}{+ }"},
    {"system", "os operatingsystem platform", .templates = "{Windows|Windows|Android|iOS|macOS|Linux}{+ }"},
    {"device", "device devicetype", .templates = "{desktop|mobile|mobile|tablet}{+_}"},
    {"cron", "cron crontab cronexpression",
     .templates = "{0-59} {0-23} * * *\n{0-59} {0-23} {1-28} {1-12} *"},
    {"file_name", "filename file attachment", "{adjective}-{noun}{+-}.{extension}\n{noun}{+-}.{extension}",
     .traits = KIND_OPAQUE, .subjects = "file attachment upload document"},
    {"path", "*path directory dir folder", .templates = "/{noun}/{adjective}-{noun}{+-}\n/{noun}{+-}"},
    {"extension", "extension ext", .templates = "{extension}"},
    {"mime_type", "mime mimetype contenttype mediatype", .templates = "{mime}"},
    {"uuid", "*uuid *guid *gid", HEX_BLOCKS "\n{x~32}", .traits = KIND_OPAQUE},
    {"hash", "*hash digest checksum sha256 fingerprint signature etag", "{x~64}", .high = 2000000000,
     .traits = KIND_OPAQUE},
    {"sha1", "*sha1 sha commit", "{x~40}", .traits = KIND_OPAQUE},
    {"md5", "*md5", "{x~32}", .traits = KIND_OPAQUE},
    {"token", "token secret apikey accesskey secretkey privatekey publickey sessionkey sessionid salt nonce",
     "{z~32}", .traits = KIND_OPAQUE},
    {"version", "version ver revision", "{0-4}.{0-19}.{0-9}{+-}\n{1-9}.{0-9}", .low = 1, .high = 9,
     .traits = KIND_SKEWED | KIND_USUAL},
    {"json",
     "*json metadata settings preferences config configuration options properties attributes params payload",
     .traits = KIND_JSON | KIND_OPAQUE | KIND_USUAL},
    {"bytes", "data blob raw", PROSE, .traits = KIND_OPAQUE},

    /* Measures */
    {"count", "count *cnt views likes votes clicks points stock capacity limit", .high = 200,
     .traits = KIND_SKEWED | KIND_USUAL},
    {"attempts", "attempts retries tries failures retrycount depth flags", .high = 5,
     .traits = KIND_SKEWED | KIND_USUAL},
    {"position", "position pos order ordering sortorder rank index idx seq sequence ordinal", .low = 1,
     .high = 20, .traits = KIND_SKEWED},
    {"size", "size bytes filesize", .low = 100, .high = 5000000, .traits = KIND_SKEWED},
    {"measure", "weight height width length len distance volume radius velocity", .low = 1, .high = 200,
     .decimals = 2},
    {"duration",
     "duration seconds secs minutes mins timeout ttl interval elapsed latency ms millis milliseconds "
     "responsetime elapsedtime leadtime runtime uptime",
     .low = 1, .high = 3600, .traits = KIND_SKEWED},
    {"year", "*year yr", .low = 1980, .high = 2024},
    {"month", "month", .low = 1, .high = 12},
    {"day", "day days", .low = 1, .high = 28},
    {"hour", "hour hours", .high = 23},
    {"number", "id code", .low = 1, .high = 1000, .decimals = 2},

    /* Flags */
    {"flag", "flag", .low = 35, .traits = KIND_FLAG | KIND_USUAL, .null_percent = 5},
    {"mostly_true",
     "active enabled visible valid available published verified confirmed approved current success "
     "activebool",
     .low = 90, .traits = KIND_FLAG, .null_percent = 2},
    {"mostly_false",
     "deleted del removed archived disabled banned blocked locked suspended hidden revoked expired "
     "cancelled canceled discontinued deprecated inactive invalid spam admin superuser trashed discarded",
     .low = 4, .traits = KIND_FLAG, .null_percent = 2},

    /* Moments */
    {"created",
     "created ?creation ?create inserted added registered ?registration joined ?signup ?hire hired since "
     "ctime",
     .low = 100, .high = 100, .traits = KIND_MOMENT, .null_percent = 2},
    {"started",
     "start started starts begin began ?from validfrom opened placed ?order ordered issued ?rental scheduled "
     "checkin "
     "effective",
     .low = 99, .high = 100, .traits = KIND_MOMENT, .null_percent = 5},
    {"moment", "at on *date *time datetime timestamp ts dt when epoch utc gmt atms tsms timestampms",
     .low = 97, .high = 99, .traits = KIND_MOMENT},
    {"ended",
     "end ended ends finish finished completed closed resolved delivered ?delivery received ?receipt ?return "
     "returned stop stopped ?to checkout",
     .low = 92, .high = 96, .traits = KIND_MOMENT, .null_percent = 25},
    {"updated", "updated ?update modified changed edited touched ?last lastupdate seen synced accessed mtime",
     .low = 5, .high = 92, .traits = KIND_MOMENT, .null_percent = 5},
    {"deleted",
     "deleted removed archived discarded trashed disabled banned blocked locked suspended revoked "
     "cancelled canceled deactivated discontinued",
     .high = 5, .traits = KIND_MOMENT, .null_percent = 95},
    {"deadline", "expires expire expiry expiration ?due deadline until ?next validto renewal", .low = 2,
     .high = 365, .traits = KIND_MOMENT | KIND_AHEAD, .null_percent = 20},
    {"birth_date", "birth birthday birthdate dob born", .low = -80 * 365, .high = -19 * 365,
     .traits = KIND_MOMENT | KIND_AHEAD},
};

const size_t kind_count = G_N_ELEMENTS(kinds);
