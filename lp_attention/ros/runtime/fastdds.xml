<?xml version="1.0" encoding="UTF-8"?>
<!-- The Fast DDS profile of our nodes. transport.py fits it to the machine and to the release.
     It also suits a camera's driver: set FASTRTPS_DEFAULT_PROFILES_FILE to a copy of it. -->
<profiles xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <transport_descriptors>
    <transport_descriptor>
      <transport_id>shared</transport_id>
      <type>SHM</type>
      <!-- A sender overruns the default of 512 KB with a single large frame. -->
      <segment_size>33554432</segment_size>
    </transport_descriptor>
    <transport_descriptor>
      <transport_id>udp</transport_id>
      <type>UDPv4</type>
      <maxInitialPeersRange>32</maxInitialPeersRange>
      <!-- Room for the burst of one large frame. -->
      <receiveBufferSize>4194304</receiveBufferSize>
    </transport_descriptor>
  </transport_descriptors>
  <participant profile_name="lp_attention" is_default_profile="true">
    <rtps>
      <userTransports>
        <transport_id>shared</transport_id>
        <transport_id>udp</transport_id>
      </userTransports>
      <useBuiltinTransports>false</useBuiltinTransports>
      <!-- With no shared-memory address to send to, a camera with a small segment uses UDP. -->
      <defaultUnicastLocatorList>
        <locator><udpv4/></locator>
      </defaultUnicastLocatorList>
      <builtin>
        <discovery_config>
          <!-- A process that starts later often hears of us only at our next announcement. -->
          <leaseAnnouncement><sec>1</sec><nanosec>0</nanosec></leaseAnnouncement>
        </discovery_config>
      </builtin>
    </rtps>
  </participant>
  <publisher profile_name="lp_attention_writer" is_default_profile="true">
    <times>
      <!-- Until the next heartbeat, a lost message holds up all that follow it. -->
      <heartbeatPeriod><sec>0</sec><nanosec>200000000</nanosec></heartbeatPeriod>
    </times>
  </publisher>
</profiles>
