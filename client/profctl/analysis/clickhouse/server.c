#include "client/profctl/analysis/clickhouse/server.h"

#include "schema/common/text_file.h"

#include <curl/curl.h>
#include <zlib.h>

enum { CONNECT_S = 10, SILENCE_S = 120, MOST_CREDENTIAL_BYTES = 4096, MOST_QUOTED = 300, WITH_GZIP_HEADER = 16 };

G_DEFINE_AUTOPTR_CLEANUP_FUNC(CURLU, curl_url_cleanup)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(curl_mime, curl_mime_free)

struct Server {
    CURL *curl;
    char *url;
    char cause[CURL_ERROR_SIZE];
    Trouble trouble;
};

void server_access_clear(ServerAccess *access) {
    g_free(access->credentials_path);
    g_free(access->authority_path);
}

/* No message repeats the URL, which may hold a password. */
static bool check_url(const char *url, GError **error) {
    const char *query = strchr(url, '?');
    if (strchr(url, '@') || (query && !g_regex_match_simple("^\\?database=[^&;#]+$", query, 0, 0)))
        return fail_usage(error, "the URL may have ?database=NAME, but no user, password or other parameter;"
                                 " put USER:PASSWORD in a file for --credentials, or in PROFD_CLICKHOUSE_CREDENTIALS");
    g_autoptr(CURLU) parsed = curl_url();
    return (g_regex_match_simple("^https?://[^#]+$", url, 0, 0) && !curl_url_set(parsed, CURLUPART_URL, url, 0)) ||
           fail_usage(error, "that is no URL of ClickHouse; write http://HOST:8123 or https://HOST:8443");
}

static bool set_credentials(Server *server, const char *path, GError **error) {
    static const char variable[] = "PROFD_CLICKHOUSE_CREDENTIALS";
    g_autofree char *text = path ? text_file_read(path, MOST_CREDENTIAL_BYTES, error) : g_strdup(g_getenv(variable));
    if (!text || (!path && !*text))
        return !path;
    if (!g_regex_match_simple("^[^:\\n]+:[^\\n]*\\n*$", text, 0, 0))
        return fail(error, "%s must be one line, USER:PASSWORD", path ? path : variable);
    text[strcspn(text, "\n")] = '\0';
    g_auto(GStrv) parts = g_strsplit(text, ":", 2);
    curl_easy_setopt(server->curl, CURLOPT_USERNAME, parts[0]);
    curl_easy_setopt(server->curl, CURLOPT_PASSWORD, parts[1]);
    return true;
}

static size_t collect(char *bytes, size_t size, size_t count, void *reply) {
    g_string_append_len(reply, bytes, (gssize)(size * count));
    return size * count;
}

Server *server_open(const char *url, const ServerAccess *access, GError **error) {
    if (!check_url(url, error))
        return NULL;
    if (access->authority_path && !g_str_has_prefix(url, "https:")) {
        (void)fail_usage(error, "--ca-file is for TLS, which this URL does not use; write https://HOST:8443");
        return NULL;
    }
    g_autoptr(Server) server = g_new0(Server, 1);
    server->url = g_strdup(url);
    CURL *curl = server->curl = curl_easy_init();
    curl_easy_setopt(curl, CURLOPT_ERRORBUFFER, server->cause);
    curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, collect);
    curl_easy_setopt(curl, CURLOPT_USERAGENT, "profctl/" PROFD_VERSION);
    curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_S);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
    curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, (long)SILENCE_S);
    if (access->authority_path) {
        curl_easy_setopt(curl, CURLOPT_CAINFO, access->authority_path);
        curl_easy_setopt(curl, CURLOPT_CAPATH, NULL);
    }
    return set_credentials(server, access->credentials_path, error) ? g_steal_pointer(&server) : NULL;
}

void server_close(Server *server) {
    if (!server)
        return;
    curl_easy_cleanup(server->curl);
    g_free(server->url);
    g_free(server);
}

Trouble server_last_trouble(const Server *server) { return server->trouble; }

const char *server_url(const Server *server) { return server->url; }

static bool fail_to_reach(Server *server, CURLcode code, GError **error) {
    bool is_untrusted = code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE;
    server->trouble = is_untrusted ? TROUBLE_LASTING : TROUBLE_PASSING;
    return fail(error, "cannot %s %s: %s; %s", is_untrusted ? "trust" : "reach", server->url,
                *server->cause ? server->cause : curl_easy_strerror(code),
                is_untrusted ? "check the host's name, and give its authority's certificate with --ca-file"
                             : "check that ClickHouse is up, and that this is its port for that protocol");
}

static bool fail_by_reply(Server *server, long status, const char *reply, GError **error) {
    static const char credentials[] = "give the right USER:PASSWORD with --credentials or PROFD_CLICKHOUSE_CREDENTIALS";
    static const char rights[] = "use an account that may do this";
    static const struct {
        const char *beginning, *fix;
        Trouble trouble;
    } known[] = {
        {"Code: 60", "'profctl push' makes the tables; check ?database= in the URL", TROUBLE_NO_TABLE},
        {"Code: 81", "create that database, or name another with ?database=", TROUBLE_LASTING},
        {"Code: 164", rights, TROUBLE_LASTING},
        {"Code: 497", rights, TROUBLE_LASTING},
        {"Code: 192", credentials, TROUBLE_LASTING},
        {"Code: 193", credentials, TROUBLE_LASTING},
        {"Code: 194", credentials, TROUBLE_LASTING},
        {"Code: 516", credentials, TROUBLE_LASTING},
    };
    const char *fix = status == 401 ? credentials : "check the URL, and see the server's log";
    server->trouble = status >= 500 || status == 408 || status == 429 ? TROUBLE_PASSING : TROUBLE_LASTING;
    for (size_t i = 0; i < G_N_ELEMENTS(known); i++)
        if (g_str_has_prefix(reply, known[i].beginning) && !g_ascii_isdigit(reply[strlen(known[i].beginning)])) {
            fix = known[i].fix;
            server->trouble = known[i].trouble;
        }
    return fail(error, "%s answered %ld: %.*s; %s", server->url, status, (int)MIN(strcspn(reply, "\r\n"), MOST_QUOTED),
                reply, fix);
}

static void add_parameter(GString *url, const char *name, const char *suffix, const char *value) {
    g_string_append_printf(url, "%c%s%s=", strchr(url->str, '?') ? '&' : '?', name, suffix);
    g_string_append_uri_escaped(url, value, NULL, FALSE);
}

static GString *url_for(const Server *server, const char *sql) {
    GString *url = g_string_new(server->url);
    add_parameter(url, "query", "", sql);
    add_parameter(url, "wait_end_of_query", "", "1"); /* or an error could follow the status 200 */
    return url;
}

static GString *post(Server *server, const GString *url, const char *header, GError **error) {
    g_autoptr(GString) reply = g_string_new(NULL);
    struct curl_slist *headers = curl_slist_append(NULL, "Expect:");
    headers = header ? curl_slist_append(headers, header) : headers;
    curl_easy_setopt(server->curl, CURLOPT_URL, url->str);
    curl_easy_setopt(server->curl, CURLOPT_HTTPHEADER, headers);
    curl_easy_setopt(server->curl, CURLOPT_WRITEDATA, reply);
    server->trouble = TROUBLE_LASTING;
    CURLcode code = curl_easy_perform(server->curl);
    curl_slist_free_all(headers);
    long status = 0;
    curl_easy_getinfo(server->curl, CURLINFO_RESPONSE_CODE, &status);
    bool is_answered =
        code ? fail_to_reach(server, code, error) : status == 200 || fail_by_reply(server, status, reply->str, error);
    return is_answered ? g_steal_pointer(&reply) : NULL;
}

static void set_body(Server *server, const void *bytes, size_t size) {
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDSIZE_LARGE, (curl_off_t)size);
    curl_easy_setopt(server->curl, CURLOPT_POSTFIELDS, bytes);
}

GString *server_ask(Server *server, const char *sql, const SentTable *tables, GError **error) {
    g_autoptr(GString) url = url_for(server, sql);
    g_autoptr(curl_mime) form = curl_mime_init(server->curl);
    for (const SentTable *table = tables; table && table->name; table++) {
        add_parameter(url, table->name, "_structure", table->structure);
        curl_mimepart *part = curl_mime_addpart(form);
        curl_mime_name(part, table->name);
        curl_mime_filename(part, table->name);
        curl_mime_data(part, table->rows->str, table->rows->len);
    }
    set_body(server, "", 0);
    if (tables)
        curl_easy_setopt(server->curl, CURLOPT_MIMEPOST, form);
    GString *reply = post(server, url, NULL, error);
    curl_easy_setopt(server->curl, CURLOPT_MIMEPOST, NULL);
    return reply;
}

/* Also keeps the server from taking a body that was cut short for one that ends in a smaller number. */
static GBytes *gzip(const GString *text) {
    z_stream stream = {.next_in = (Bytef *)text->str, .avail_in = (uInt)text->len};
    deflateInit2(&stream, Z_BEST_SPEED, Z_DEFLATED, MAX_WBITS + WITH_GZIP_HEADER, MAX_MEM_LEVEL, Z_DEFAULT_STRATEGY);
    stream.avail_out = (uInt)deflateBound(&stream, text->len);
    Bytef *packed = stream.next_out = g_malloc(stream.avail_out);
    deflate(&stream, Z_FINISH);
    deflateEnd(&stream);
    return g_bytes_new_take(packed, stream.total_out);
}

bool server_insert(Server *server, const char *table_and_columns, const GString *rows, GError **error) {
    g_autofree char *sql = g_strdup_printf("INSERT INTO %s FORMAT TabSeparated", table_and_columns);
    g_autoptr(GString) url = url_for(server, sql);
    add_parameter(url, "insert_distributed_sync", "", "1");
    g_autoptr(GBytes) body = gzip(rows);
    set_body(server, g_bytes_get_data(body, NULL), g_bytes_get_size(body));
    g_autoptr(GString) reply = post(server, url, "Content-Encoding: gzip", error);
    return reply && (!reply->len || fail_by_reply(server, 200, reply->str, error));
}
