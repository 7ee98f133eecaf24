#include "abi/provider_guid.h"
#include "support/harness.h"
#include "system/published/guid.h"

static void assert_guid(const char *name, const char *expected)
{
    struct kt_guid guid = kt_provider_guid(name);
    assert_string_equal(guid_format(&guid).text, expected);
}

// These are the GUIDs under which the two projects' Windows builds publish.
TEST(a_providers_guid_is_the_one_that_windows_derives)
{
    assert_guid("Moby", "6996f090-c5de-5082-a81e-5841acc3a635");
    assert_guid("ContainerD", "2acb92c0-eb9b-571a-69cf-8f3410f383ad");
    assert_guid("containerd", "2acb92c0-eb9b-571a-69cf-8f3410f383ad");
}
