<!-- A private server on loopback, whose files lie in its working directory. Ports are filled in before it starts. -->
<yandex>
    <logger><level>warning</level><console>1</console></logger>
    <listen_host>127.0.0.1</listen_host>
    <http_port>@HTTP@</http_port>
    <tcp_port>@TCP@</tcp_port>
    <path>./</path>
    <timezone>UTC</timezone>
    <mark_cache_size>268435456</mark_cache_size>
    <users_config>server.xml</users_config>
    <profiles><default/><reader><readonly>1</readonly></reader></profiles>
    <quotas><default/></quotas>
    <users>
        <default>
            <password/><profile>default</profile><quota>default</quota><networks><ip>127.0.0.1</ip></networks>
        </default>
        <writer>
            <password>open:sesame</password>
            <profile>default</profile><quota>default</quota><networks><ip>127.0.0.1</ip></networks>
        </writer>
        <reader>
            <password/><profile>reader</profile><quota>default</quota><networks><ip>127.0.0.1</ip></networks>
        </reader>
    </users>
    <!-- MORE -->
</yandex>
