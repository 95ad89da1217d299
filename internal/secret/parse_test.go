package secret

import (
	"slices"
	"strings"
	"testing"

	"golang.org/x/text/encoding/unicode"
)

var samples = []struct{ name, content, want string }{
	{".env", `# The shop
DEBUG=true
PORT=3000
HOST=localhost
TOKEN_TTL=86400000
AUTH_ENABLED=true
AUTH_URL=https://login.example.com/oauth/authorize
SSL_KEY=./certs/dev.key
POSTGRES_PASSWORD=postgres
AUTHOR=somebody
MODEL=model-large-2024-08-06-preview
BUCKET=shop-production-assets-eu-west-1
EMPTY_SECRET=
this line is a mistake
export DB_PASSWORD = plain-one # a comment
apiKey='single two'
JWT_SECRET="double\"three" # a comment
SMTP_PASS := make-four
# OLD_TOKEN=commented-five
SIGNING_SECRET="multi-six
line-seven"
DATABASE_URL=postgres://shop:url%40eight@localhost:5432/shop?sslmode=disable
STRIPE=sk_test_abcdefghijklmnop
HOOK=https://hooks.example.com/services/9fK2mQ7xLp4Zr8Tb1Vn6Wc3Y
CONNECTION=Server=db;Password=inner-nine;Pooling=true
PIN=492817
`, `plain-one|single two|double\"three|double"three|make-four|commented-five|multi-six` + "\n" +
		`line-seven|url%40eight|url@eight|sk_test_abcdefghijklmnop|9fK2mQ7xLp4Zr8Tb1Vn6Wc3Y|inner-nine|492817`},
	{".env.local", "SPACED_KEY = parsed\nSORT_KEY=name\nSIGNING_KEY=wordone\nMAPS_KEY=maps-two\nA_TOKEN=changeme\nB_TOKEN=xxxx\nC_TOKEN=<your token>\n" +
		"DSN=shop:dsn@three@tcp(localhost:3306)/shop\nAUTH_HEADER=Bearer header-4\nTITLE=Basic plan\nVAULT_SECRET_ID=vault-five\n",
		"wordone|maps-two|dsn@three|header-4|vault-five"},
	{".env.example", "API_KEY=your-api-key\nDB_PASSWORD=shop\nDB=postgres://shop:database@db/shop\nTOKEN=left-in-by-m1stake\n", "left-in-by-m1stake"},
	{"credentials.json", `{"type": "service_account", // a comment
"private_key": "-----BEGIN PRIVATE KEY-----\nMIIEvQIBADANBg\nkqhkiG9w0BAQEF\n-----END PRIVATE KEY-----\n",
"token_uri": "https://example.com/token", "passwords": {"db": "nested-one", "host": "db.internal"}, "tokens": ["listed-two"]}`,
		"MIIEvQIBADANBg|kqhkiG9w0BAQEF|nested-one|listed-two"},
	{"secrets.json", "{\n\"password\": \"broken-one\",\n\"port\": ", "broken-one"},
	{"secrets.json", `{"port": 3000, "db": {"password": "broken-two"} "user": "ada"}`, "broken-two"},
	{".docker/config.json", `{"auths": {"registry.example.com": {"auth": "YWRhOmRvY2tlci1vbmU="}}}`, "YWRhOmRvY2tlci1vbmU=|docker-one"},
	{"secrets.yaml", "db:\n  user: shop\n  password: 00123456\n---\ntoken: >\n  folded-one\n", "00123456|folded-one"},
	{"secrets.toml", "[db]\nport = 5432\npassword = '''toml-one'''\n", "toml-one"},
	{"prod.tfvars", "region = \"eu-west-1\"\ndb_password = \"tf-one\"\n", "tf-one"},
	{".npmrc", "registry=https://registry.example.com/\n//registry.example.com/:_authToken=npm-one\n//b.example.com/:_authToken=${NPM_TOKEN}\n", "npm-one"},
	{".netrc", "machine example.com login ada password netrc-one\nmachine b\n  password \"netrc two\"\n", "netrc-one|netrc two"},
	{".pgpass", "localhost:5432:*:shop:pg\\:one\n", "pg:one"},
	{".git-credentials", "https://ada:git-one@example.com\n", "git-one"},
	{".git/config", "[remote \"origin\"]\n\turl = https://ada:git-two@example.com/shop\n[branch \"a\"]\n\tbase = 2f5a611c9d8e7b6a5f4e3d2c1b0a9f8e7d6c5b4a\n", "git-two"},
	{"credentials", "[default]\naws_access_key_id = AKIAABCDEFGHIJKLMNOP\naws_secret_access_key = aws/one\n", "AKIAABCDEFGHIJKLMNOP|aws/one"},
	{"dev.pem", "-----BEGIN CERTIFICATE-----\nMIIB9fK2mQ7xLp4Zr8Tb1Vn6Wc3Y\n-----END CERTIFICATE-----\n-----BEGIN EC PRIVATE KEY-----\nMHcCAQEEIBone\n-----END EC PRIVATE KEY-----\n", "MHcCAQEEIBone"},
	{"master.key", "whole-file-one\n", "whole-file-one"},
	{"app.key", "9fK2mQ7xLp4Zr8Tb1Vn6Wc3Y1a2=\n", "9fK2mQ7xLp4Zr8Tb1Vn6Wc3Y1a2="},
}

func TestEachFormatGivesItsSecretsHoweverItIsSaved(t *testing.T) {
	for _, sample := range samples {
		wide, err := unicode.UTF16(unicode.LittleEndian, unicode.UseBOM).NewEncoder().String(sample.content)
		if err != nil {
			t.Fatal(err)
		}
		want := slices.Sorted(strings.SplitSeq(sample.want, "|"))
		for way, content := range map[string]string{
			"as it is": sample.content, "with CRLF and a BOM": "\ufeff" + strings.ReplaceAll(sample.content, "\n", "\r\n"), "in UTF-16": wide,
		} {
			if got := parse("/shop/"+sample.name, []byte(content)); !slices.Equal(got, want) {
				t.Errorf("%s %s:\n got %q\nwant %q", sample.name, way, got, want)
			}
		}
	}
}

func FuzzParse(f *testing.F) {
	for _, sample := range samples {
		f.Add(sample.name, sample.content)
	}
	f.Fuzz(func(t *testing.T, name, content string) {
		masked := maskerOf(parse(name, []byte(content))...).Part(content, true, true)
		if strings.Count(masked, "\n") != strings.Count(content, "\n") {
			t.Errorf("the lines of %q changed: %q", content, masked)
		}
	})
}
