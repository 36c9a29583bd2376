{% from 'shop/work.jinja' import work %}
{{ work('render haproxy config', 0.3) }}
{{ work('validate haproxy config', 0.3, changes=False) }}
{{ work('reload haproxy', 0.6) }}
{{ work('shift half of the traffic', 1.5) }}
{{ work('check error rate', 1.2, changes=False) }}
{{ work('shift all traffic', 0.8, event='shop/traffic/switched') }}
