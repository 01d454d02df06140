{% set base = site.site_url or "" %}
<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ site.site_url or "urn:acx:exchange:" ~ site.title|href }}</id>
<title>{{ site.title }}</title>
<subtitle>{{ site.description }}</subtitle>
<updated>{{ listings[0].signed_utc if listings else "1970-01-01T00:00:00Z" }}</updated>
<link href="{{ base or "./" }}"/>
<link rel="self" href="{{ base }}feed.xml"/>
{% for listing in listings %}
<entry>
<id>urn:acx:{{ listing.key }}</id>
<title>{{ listing.about.name }} {{ listing.about.version }}{% if not listing.is_active %} ({{ listing.status.status }}){% endif %}</title>
<updated>{{ listing.signed_utc }}</updated>
<author><name>{{ listing.publisher }}</name></author>
<link href="{{ base }}{{ listing.page|href }}"/>
<summary>{{ listing.about.description }}</summary>
{% for tag in listing.about.tags %}<category term="{{ tag }}"/>{% endfor %}
</entry>
{% endfor %}
</feed>
